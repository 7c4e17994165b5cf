"""Which of a request's calls are due now."""
