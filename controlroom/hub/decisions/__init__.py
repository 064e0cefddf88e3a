"""The decision queue."""
