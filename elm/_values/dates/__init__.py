"""Dates, times and durations, in the layout that a schema asks for."""
