"""Starting, following and stopping agents."""
