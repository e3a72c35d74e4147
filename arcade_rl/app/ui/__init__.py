"""The canvas, the controls and the theme."""
