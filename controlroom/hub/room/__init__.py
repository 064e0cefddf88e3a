"""The room as a whole: up, down, adoption and history."""
