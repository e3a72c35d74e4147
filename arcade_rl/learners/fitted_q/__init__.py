"""Fitted Q-iteration, and its regressors."""
