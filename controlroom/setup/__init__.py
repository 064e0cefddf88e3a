"""What `init` writes: a config that fits the project, and the team's documents."""
