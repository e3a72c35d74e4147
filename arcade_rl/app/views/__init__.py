"""Drawing. A view gets data and a rectangle, and knows nothing of threads or files."""
