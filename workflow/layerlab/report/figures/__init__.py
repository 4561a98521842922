"""Drawings of the result tables."""
