"""Files of flow shops."""
