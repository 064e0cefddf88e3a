"""Text, keys, lists, dialogs and pages for a terminal. Nothing here knows of agents."""
