"""The only place that makes candidates."""
