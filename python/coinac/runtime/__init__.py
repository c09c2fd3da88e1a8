"""Validation, threads, cancellation, signals and atomic files. Nothing here knows about optimisation."""
