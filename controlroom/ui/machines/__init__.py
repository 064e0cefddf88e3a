"""Rooms on other machines, and many rooms on one screen."""
