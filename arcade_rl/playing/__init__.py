"""Playing a board with an agent's values: levels and search."""
