"""All that is known of the vendors' CLIs. A driver controls one agent; a source finds running ones."""
