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
    texts = [text.replace("life", "backup").replace("lens", "picture") for text in TEXTS]
    topics = discover([*texts, *(f"It came on a nice Monday, in {number} hours." for number in range(50))])
    group_of = {word: name for name, topic in topics.items() for word in topic.words}
    assert group_of["backup"] == group_of["battery"] != group_of["photo"] == group_of["picture"]
    assert group_of["parcel"] not in (group_of["battery"], group_of["photo"])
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


SEEDED = """The soup was bland. My aunt liked her soup while we talked about the bill and the waiter.
    Lovely pasta with fresh basil. We had pasta and left early. The bread was stale and dry.
    Our waiter forgot us twice. A friendly waiter took the order. The staff were rude at the door.
    Staff kept walking past. The staff brought bread and then the bill. The bill was far too high.
    Fair prices for this area. Prices have doubled since June. We split the bill and caught the bus.
    It was my birthday. We came for a birthday on Friday. My birthday soup cost half the price."""
UNSEEDED = {
    "kitchen": [
        "The noodles were tasty.",
        "Dry chicken and a bland sauce.",
        "The salad was fresh and crisp.",
    ],
    "people": ["The waitress ignored us.", "Our server was rude.", "The hostess was friendly and polite."],
    "cost": ["It is far too expensive.", "Very cheap for this area.", "It cost too much money."],
}


def test_seeds_label_by_word_by_meaning_and_by_fallback():
    topics = {
        "kitchen": Topic(["Soups", "pasta", "bread", "flux capacitor"]),
        "people": Topic(["waiter", "staff"]),
        "cost": Topic(["price", "bill"]),
        "other": Topic(["birthday"], fallback=True),
    }
    notes = []
    found = labelled(topics, [SEEDED, *(text for texts in UNSEEDED.values() for text in texts)], notes)
    assert found["The soup was bland."] == ["kitchen"]
    assert found["It was my birthday."] == ["other"]
    assert found["My birthday soup cost half the price."] == ["kitchen", "cost"]
    assert notes == ["Not in the reviews, and so of no use to 'kitchen': flux capacitor."]
    by_meaning = [(name, found[text]) for name, texts in UNSEEDED.items() for text in texts]
    assert sum(given == [name] for name, given in by_meaning) >= 3
    assert all(given in ([name], ["other"]) for name, given in by_meaning)


def test_a_category_that_no_review_names_is_refused():
    with pytest.raises(DataError, match="any word of 'parking'"):
        labelled({"camera": Topic(["camera"]), "parking": Topic(["garage"])}, TEXTS[30:50], [])
