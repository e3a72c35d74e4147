"""The loop, the kinds of run, and the background thread."""
