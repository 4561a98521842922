"""From a source to a table with roles, its splits, and a network's inputs."""
