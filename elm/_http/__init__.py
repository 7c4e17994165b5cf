"""Requests to a remote model, and its replies."""
