"""From a judge's answers to schema-valid calls."""
