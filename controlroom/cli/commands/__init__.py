"""The commands. Each module here defines the command of its own name, and imports no other command."""
