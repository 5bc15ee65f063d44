"""A folder of each released format opens whole in every later release. Never regenerate these."""

from pathlib import Path

from absa_model import Tagger
from absa_model.fitting import Knowledge


def test_a_model_of_format_1_tags_and_goes_on_learning():
    tagger = Tagger.load(Path(__file__).with_name("formats") / "model-1")
    assert tagger.categories == ("battery", "camera", "delivery")
    assert tagger.model.knowledge.counts.examples == 108
    for version in (tagger, tagger.with_matrix(tagger.model.refit(Knowledge()).matrix)):
        aspects = version.tag("The lens is excellent. The courier was terrible.").aspects
        assert [(one.category, one.term.text, one.polarity) for one in aspects] == [
            ("camera", "lens", "positive"),
            ("delivery", "courier", "negative"),
        ]
