"""The permutation flow shop."""
