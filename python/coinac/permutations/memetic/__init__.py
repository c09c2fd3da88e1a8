"""COIN with a built-in problem's local search: a memetic algorithm."""
