"""The six panels, one module each."""
