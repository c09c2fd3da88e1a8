"""Sequencing of jobs with durations, set-ups, time windows and precedence constraints, on identical lines."""
