"""Any other program in a pane."""
