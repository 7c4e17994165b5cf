"""Tool definitions, from any dialect to one typed model."""
