"""Rebuilds the shipped encoder."""
