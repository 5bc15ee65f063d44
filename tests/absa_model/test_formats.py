"""A folder of each released format opens whole in every later release. Never regenerate these."""

import shutil
from pathlib import Path

import pytest

from absa_model import Tagger
from absa_model.fitting import Knowledge

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("name", ["model-1", "model-1-accurate"])
def test_a_model_of_format_1_tags_and_goes_on_learning(name, tmp_path):
    # Both were saved with this pipeline, which is kept only once.
    shutil.copytree(FORMATS / "model-1" / "pipeline", tmp_path / "pipeline")
    tagger = Tagger.load(shutil.copytree(FORMATS / name, tmp_path, dirs_exist_ok=True))
    assert tagger.categories == ("battery", "camera", "delivery")
    assert tagger.model.knowledge.counts.examples == 108
    for version in (tagger, tagger.with_matrix(tagger.model.refit(Knowledge()).matrix)):
        aspects = version.tag("The lens is excellent. The courier was terrible.").aspects
        assert [(one.category, one.term.text, one.polarity) for one in aspects] == [
            ("camera", "lens", "positive"),
            ("delivery", "courier", "negative"),
        ]
