"""The live page. `following` fills a `window` from Kafka, `summary` and `feed` query it, `app` shows them."""
