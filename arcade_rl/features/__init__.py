"""From a state to its features φ; one family a file."""
