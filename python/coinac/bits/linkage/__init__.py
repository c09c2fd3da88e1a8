"""LinkageEDA: a portfolio of sub-strategies for bit strings, which divides the evaluations by their performance."""
