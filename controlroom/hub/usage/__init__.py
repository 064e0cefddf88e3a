"""Usage: what agents use, the limits of their plans, and the budget."""
