"""The screens on which finished agents play."""
