"""A task's change, from its hand-in through its review to its landing."""
