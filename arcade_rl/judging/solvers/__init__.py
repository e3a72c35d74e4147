"""Exact answers and fixed players. They judge agents and never teach them."""
