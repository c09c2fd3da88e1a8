"""Tours and paths through cities."""
