"""COIN: its settings, and a strategy for each kind of problem."""
