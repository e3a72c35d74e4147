"""The Workshop: designing features while the agent learns."""
