"""The screens on which agents learn."""
