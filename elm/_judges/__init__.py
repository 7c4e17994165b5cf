"""The questions, and the judges that answer them."""
