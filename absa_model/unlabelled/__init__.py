"""Models without labels: categories proposed from raw reviews, and training from a few words for each."""

SAMPLE_SIZE = 5000
