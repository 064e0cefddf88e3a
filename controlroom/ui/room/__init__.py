"""What the screen holds for one room: the connection to its hub, and a copy of its state."""
