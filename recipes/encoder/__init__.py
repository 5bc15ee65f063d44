"""Rebuilds the shipped encoder: teach a large model, then distil it into a small one."""
