"""Reading agents' conversations, and completing what the user types to them."""
