"""Commands for another room, on this machine or on another."""
