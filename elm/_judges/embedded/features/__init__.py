"""What the choosers know of each option."""
