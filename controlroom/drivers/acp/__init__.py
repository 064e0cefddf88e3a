"""Any CLI that speaks the Agent Client Protocol."""
