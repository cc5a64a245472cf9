"""Generating functions that have given landscape features (Prager et al. 2023)."""
