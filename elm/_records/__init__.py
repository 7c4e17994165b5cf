"""Known things: what a system prompt, a call or a result lists, and which of them the request names."""
