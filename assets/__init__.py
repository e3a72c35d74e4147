"""The theme, the presets and the solved mountain car."""
