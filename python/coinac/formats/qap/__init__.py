"""Files of quadratic assignment problems."""
