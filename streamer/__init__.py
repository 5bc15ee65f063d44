"""The service: reviews in from Kafka, labelled events out."""
