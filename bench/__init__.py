"""Official benchmark runs, error breakdowns and comparisons. The way in is the command line."""
