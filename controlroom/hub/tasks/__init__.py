"""The task list: editing, handing out and verifying."""
