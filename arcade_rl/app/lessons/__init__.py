"""Lessons: reading them, giving them, adding to them and exporting them as slides."""
