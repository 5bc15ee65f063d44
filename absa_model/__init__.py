"""Aspect-based sentiment analysis: text in, labels out."""
