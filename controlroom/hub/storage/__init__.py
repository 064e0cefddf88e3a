"""The room in memory and in its journal."""
