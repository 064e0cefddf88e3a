"""The page on which one agent's conversation is read."""
