"""`absa demo`: its sample reviews, and its account of what was labelled."""
