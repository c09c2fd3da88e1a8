"""Contracts and value types. Nothing here knows a particular search space, problem or algorithm."""
