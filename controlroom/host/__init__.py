"""This machine: paths, tmux, processes, file watching and git."""
