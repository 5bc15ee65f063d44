import json
import shutil
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model import Example, Tagger, shipped
from absa_model.counts import Counts
from absa_model.errors import DataError, ModelError
from absa_model.fitting import Knowledge
from absa_model.matrix import Matrix
from absa_model.training import train
from tests import gadgets

both = pytest.mark.parametrize("preset", ["fast", "accurate"])


@cache
def trained(preset):
    return train(gadgets.examples(), preset=preset, name="gadgets")


@cache
def observed():
    return list(trained("accurate").model.observe(gadgets.examples()))


def verdicts(tagger, text):
    return {category.name: category.polarity for category in tagger.tag(text).categories}


def with_feedback(tagger, examples):
    seen = list(tagger.model.observe(examples))
    return tagger.with_matrix(tagger.model.refit(Knowledge(Counts.of(seen), seen)).matrix)


@both
def test_a_saved_model_is_the_model_that_was_trained(preset, tmp_path):
    trained(preset).save(tmp_path / "model")
    loaded = Tagger.load(tmp_path / "model")
    assert verdicts(loaded, "Sadly the courier was terrible") == {"delivery": "negative"}
    assert (
        loaded.version
        == trained(preset).version
        == train(gadgets.examples(), preset=preset, name="gadgets").version
    )
    assert loaded.model.knowledge.counts == trained(preset).model.knowledge.counts
    assert loaded.model.analyser.parser.folder == tmp_path / "model" / "pipeline"


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.randoms(use_true_random=False), st.integers(0, 108))
def test_counting_in_batches_equals_counting_at_once(rng, cut):
    order = rng.sample(observed(), len(observed()))
    first, second, whole = Counts.of(order[:cut]), Counts.of(order[cut:]), Counts.of(observed())
    assert first + second == whole
    assert Counts.from_bytes((whole - second).to_bytes()) == first
    assert (first == whole) == (cut == len(order))


@both
def test_a_corrected_text_gets_its_corrected_labels(preset):
    corrected = with_feedback(trained(preset), [Example("The lens is great.", {"delivery": "negative"})])
    assert verdicts(corrected, "the lens is  great.") == {"delivery": "negative"}
    assert verdicts(corrected, "The camera is excellent.") == {"camera": "positive"}


@both
def test_a_corrected_polarity_carries_over_to_other_texts(preset):
    assert verdicts(trained(preset), "This camera is sick") != {"camera": "positive"}
    slang = [
        Example(frame.format(noun, "sick"), {category: "positive"})
        for category in ("battery", "delivery")
        for noun in gadgets.NOUNS[category]
        for frame in gadgets.FRAMES
    ]
    assert verdicts(with_feedback(trained(preset), slang), "This camera is sick") == {"camera": "positive"}


def test_review_level_labels_reach_the_right_sentence():
    said = gadgets.examples()
    examples = [
        Example(
            f"I bought it in May. {one.text} That is all. {other.text}", one.categories | other.categories
        )
        for one, other in zip(said, said[5::7] * 8, strict=False)
    ]
    tagger = train(examples, preset="fast")
    text = "It came in June. The lens is bad. Nothing more to add."
    assert tagger.matrix.whole_reviews
    assert [
        (one.category, text[one.sentence.start : one.sentence.end]) for one in tagger.tag(text).aspects
    ] == [("camera", "The lens is bad.")]


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        ([], "No example has a category"),
        ([Example(" ", {"a": None})], "any words"),
        ([Example("text", {str(number): None}) for number in range(201)], "limit is 200"),
    ],
)
def test_useless_examples_are_refused(examples, cause):
    with pytest.raises(DataError, match=cause):
        train(examples, preset="fast")


def test_a_matrix_for_another_encoder_is_refused():
    with pytest.raises(ModelError, match="another encoder"):
        trained("fast").with_matrix(trained("accurate").matrix)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_damaged_matrix_never_loads_as_another(place, change, cut_short):
    data = bytearray(trained("fast").matrix.to_bytes())
    at = int(place**3 * len(data))  # Mostly in the header.
    data[at] ^= change
    try:
        loaded = Matrix.from_bytes(bytes(data[:at] if cut_short else data))
    except ModelError:
        return
    assert loaded.version == trained("fast").version


@pytest.mark.parametrize(
    "file", ["model.json", "matrix.safetensors", "pipeline/parser/model", "encoder/encoder.onnx"]
)
def test_a_damaged_folder_is_named(file, tmp_path):
    trained("accurate").save(tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:40])
    with pytest.raises(ModelError, match=r"damaged|Cannot load"):
        Tagger.load(tmp_path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ModelError, match="upgrade"):
        Tagger.load(tmp_path)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(ModelError, match="hotels-fast"):
        Tagger.load("restaurant")


def test_saving_replaces_a_model_and_nothing_else(tmp_path):
    trained("accurate").save(tmp_path)
    trained("fast").save(tmp_path)
    assert not (tmp_path / "encoder").exists()
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="not part of a model"):
        trained("fast").save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_another_pipeline_can_be_chosen(tmp_path):
    shutil.copytree(shipped.PIPELINE, tmp_path / "other")
    tagger = Tagger.load("restaurants-fast", pipeline=tmp_path / "other")
    assert tagger.model.analyser.parser.folder == tmp_path / "other"
    assert verdicts(tagger, "Great pizza.") == {"food": "positive"}
    with pytest.raises(ModelError, match="Cannot load the spaCy pipeline"):
        Tagger.load("restaurants-fast", pipeline="no_such_pipeline")
