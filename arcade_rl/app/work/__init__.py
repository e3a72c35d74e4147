"""What is too slow for a frame: threads, the open runs, and the data behind the charts."""
