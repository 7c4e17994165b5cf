"""Answers a question with the words of a result: code proposes excerpts, and a judge chooses one or none."""
