"""The embedded judge: a reader that scores spans and options, and a chooser that weighs them with exact features."""
