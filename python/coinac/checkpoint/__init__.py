"""Saving a run to a file, and resuming it. docs/long-runs.md gives the file's layout."""
