"""The choices that the hub itself puts to the user, and the defaults of those that agents put."""

TRIES = 3  # refused completions after which the user is asked
