"""Judges behind a URL."""
