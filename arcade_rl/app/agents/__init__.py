"""The screen of saved agents."""
