"""Figures of exact and sampled answers."""
