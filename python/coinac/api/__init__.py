"""The functions and classes that run a search."""
