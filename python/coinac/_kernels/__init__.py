"""The compiled loops. They trust their arguments: Python checks everything first."""
