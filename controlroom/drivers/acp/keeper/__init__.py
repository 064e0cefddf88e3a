"""The program in an agent's pane. It owns the CLI's stdio, so that a turn goes on while no hub runs.

It is one process for each agent, so it imports nothing beyond the standard library and a few plain modules.
"""
