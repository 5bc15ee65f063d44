"""The one reader of users' files: CSV, TSV, spreadsheets, JSON, JSON Lines, plain text and SemEval XML."""

from absa_model.files.examples import read_examples
from absa_model.files.labelling import parse_example
from absa_model.files.reviews import Review, read_reviews
from absa_model.files.source import Source
from absa_model.files.times import parse_time

__all__ = ["Review", "Source", "parse_example", "parse_time", "read_examples", "read_reviews"]
