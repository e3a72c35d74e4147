"""The agent file and the user's collection."""
