"""The English that code knows: word lists and cue patterns."""
