"""Handing an unsure request to a model that writes."""
