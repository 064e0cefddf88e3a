"""The pages that fill the terminal: the overview with its panels, and those that open over it."""
