"""The distinct best solutions seen so far."""
