"""What rebuilds each shipped model from the public data."""
