"""The description of a run, its defaults and presets, and config files."""
