"""The only code that calls a user's objective or constraint function."""
