"""Tagging a file without any service: the work behind `absa tag`."""
