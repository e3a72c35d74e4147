"""The starter agents."""
