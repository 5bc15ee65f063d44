import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model.errors import DataError
from absa_model.files import Source
from absa_model.unlabelled.category_file import Topic, format_topics, read_topics
from absa_model.unlabelled.discovery import discover
from absa_model.unlabelled.reading import sample_texts, semantic_analyser
from absa_model.unlabelled.seeding import label_by_seeds
from tests import gadgets

TEXTS = [example.text for example in gadgets.examples()]


def read(folder, content):
    (folder / "categories.toml").write_text(content, encoding="utf-8")
    return read_topics(Source(folder / "categories.toml"))


@pytest.mark.parametrize(
    "content",
    [
        'battery = ["battery", "power bank"]\nother = {fallback = true}',
        '\ufeff[categories]\rbattery = "battery, power bank"\rother.fallback = true',
        'format = 1\n[battery]\nSeeds = [" battery", "power bank", ""]\n[categories.other]\nfallback = true',
    ],
)
def test_a_categories_file_reads_the_same_however_it_is_typed(tmp_path, content):
    assert read(tmp_path, content) == {
        "battery": Topic(["battery", "power bank"]),
        "other": Topic(fallback=True),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("battery = [battery]", "not valid TOML.*line 1"),
        ("battery = []", "'battery' has no words"),
        ('[battery]\nwrods = ["a"]', "wrods"),
        ('a = ["a"]\nA = ["b"]', "a name of its own"),
        ('a = ["a"]\nb.fallback = true\nc.fallback = true', "only one"),
        ('format = 2\na = ["a"]', "format 2"),
        ("", "no category with words"),
    ],
)
def test_a_faulty_categories_file_says_why(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text('ab é"\\\n#.[]\x1b').map("x{}y".format))
def test_any_text_survives_the_categories_file(tmp_path_factory, text):
    topics = {text: Topic([text], reviews=3, examples=[text])}
    assert read(tmp_path_factory.getbasetemp(), format_topics(topics, "About.")) == topics


def test_the_sample_is_bounded_distinct_and_free_of_order():
    texts = [f"Review {number % 500}" for number in range(1000)]
    sample = sample_texts(["", *texts], 50)
    assert (len(set(sample)), sample) == (50, sample_texts(reversed(texts), 50))
    with pytest.raises(DataError, match="no reviews with text"):
        sample_texts([" "])


def test_discovery_groups_the_judged_nouns():
    texts = [text.replace("life", "backup") for text in TEXTS]
    topics = discover([*texts, *(f"It came on Monday number {number}." for number in range(50))])
    group_of = {word: name for name, topic in topics.items() for word in topic.words}
    assert (
        group_of["backup"]
        == group_of["battery"]
        != group_of["camera"]
        == group_of["lens"]
        != group_of["parcel"]
    )
    assert "monday" not in group_of
    first = next(iter(topics.values()))
    assert first.reviews == sum(any(word in text for word in first.words) for text in texts)
    assert first.examples and set(first.examples) <= set(texts)


def test_discovery_needs_repeated_nouns():
    with pytest.raises(DataError, match="too few"):
        discover(["Good.", "The soup is bad."])


def labelled(topics, texts, notes):
    examples = label_by_seeds(topics, texts, semantic_analyser(None), None, notes.append)
    return {example.text: list(example.categories) for example in examples}


def test_seeds_label_by_word_by_meaning_and_by_fallback():
    topics = {
        "power": Topic(["Batteries", "flux capacitor"]),
        "camera": Topic(["camera"]),
        "shipping": Topic(["delivery"]),
        "other": Topic(["gift"], fallback=True),
    }
    notes = []
    found = labelled(topics, [*TEXTS, "It was a gift. The gift has a camera and a battery."], notes)
    assert found["The battery is bad."] == ["power"]
    assert found["The lens is great."] == ["camera"]
    assert found["The courier is terrible."] == ["shipping"]
    assert found["It was a gift."] == ["other"]
    assert found["The gift has a camera and a battery."] == ["power", "camera"]
    assert notes == ["Not in the reviews, and so of no use to 'power': flux capacitor."]


def test_a_category_that_no_review_names_is_refused():
    with pytest.raises(DataError, match="any word of 'parking'"):
        labelled({"camera": Topic(["camera"]), "parking": Topic(["garage"])}, TEXTS[30:50], [])
