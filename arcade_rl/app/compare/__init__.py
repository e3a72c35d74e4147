"""The screen of comparisons."""
