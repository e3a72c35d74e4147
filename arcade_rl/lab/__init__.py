"""Experiments: prediction, comparisons, sweeps and figures."""
