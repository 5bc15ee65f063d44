"""Checks that every shipped model must pass."""

import gc
import itertools
import subprocess
import sys
import tracemalloc
from functools import cache

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model import Tagger, analysis, shipped
from absa_model.errors import DataError
from absa_model.labels import MAX_CHARACTERS
from tests import gadgets

load = cache(Tagger.load)
both = pytest.mark.parametrize("name", ["restaurants", "restaurants-fast"])

WORDS = "the soup waiter was not great rude but prices decor , . ! &amp; <br> 👍 - Crème BILL 's İ".split()
reviews = st.lists(st.sampled_from([*WORDS, "\n"]) | st.text(max_size=4), max_size=30).map(" ".join)


def verdicts(labels):
    return {category.name: category.polarity for category in labels.categories}


@pytest.mark.parametrize("twin", ["", "-fast"])
@pytest.mark.parametrize(
    ("domain", "text", "liked", "disliked"),
    [
        ("restaurants", "The noodles were excellent. Our server was rude.", "food", "service"),
        ("hotels", "The location is perfect. The bed was uncomfortable.", "location", "rooms"),
        ("phones", "The camera is excellent. Battery backup is very poor.", "camera", "battery"),
        ("courses", "The professor is wonderful. The quizzes were confusing.", "instructor", "assignments"),
    ],
)
def test_each_domain_tells_praise_from_complaint(domain, twin, text, liked, disliked):
    found = verdicts(load(domain + twin).tag(text))
    assert (found[liked], found[disliked]) == ("positive", "negative")


@pytest.mark.parametrize("name", shipped.shipped_names())
def test_a_review_of_a_word_or_two_is_a_general_verdict(name):
    for text, polarity in [("Good", "positive"), ("Superb!", "positive"), ("very bad", "negative")]:
        assert verdicts(load(name).tag(text)) == {"miscellaneous": polarity}


@both
@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("The staff were anything but polite.", "negative"),
        ("The service was far from great.", "negative"),
        ("The service could be a lot better.", "negative"),
        ("The service could not be better.", "positive"),
        ("I can't say enough nice things about the staff.", "positive"),
    ],
)
def test_denial_without_not_and_praise_with_it(name, text, polarity):
    assert verdicts(load(name).tag(text))["service"] == polarity


@both
def test_terms_and_opinions_belong_to_their_own_category(name):
    labels = load(name).tag("The lasagna was delicious but the manager was rude.")
    found = [
        (one.category, one.term.text, [word.text for word in one.opinions], one.polarity)
        for one in labels.aspects
    ]
    assert found == [
        ("food", "lasagna", ["delicious"], "positive"),
        ("service", "manager", ["rude"], "negative"),
    ]


def said(labels, category):
    own = (one for one in labels.aspects if one.category == category)
    return [(one.term and one.term.text, [word.text for word in one.opinions], one.polarity) for one in own]


def test_a_term_keeps_only_the_opinions_that_are_about_it():
    labels = load("restaurants").tag("Great pasta, but we waited an hour.")
    assert said(labels, "food") == [("pasta", ["Great"], "positive")]


def test_an_opinion_that_takes_back_the_first_is_a_mention_of_its_own():
    labels = load("restaurants").tag("The pasta was tasty but cold.")
    assert said(labels, "food") == [("pasta", ["tasty"], "positive"), (None, ["cold"], "negative")]
    assert verdicts(labels)["food"] == "mixed"


@both
def test_word_order_settles_a_run_of_statements(name):
    labels = load(name).tag("bread was fresh waiter was rude decor was lovely")
    assert said(labels, "food") == [("bread", ["fresh"], "positive")]
    assert said(labels, "service") == [("waiter", ["rude"], "negative")]
    assert said(labels, "ambience") == [("decor", ["lovely"], "positive")]


@both
def test_a_complaint_does_not_drown_the_praise_beside_it(name):
    assert verdicts(load(name).tag("Great pizza but rude staff")) == {
        "food": "positive",
        "service": "negative",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No complaints about the staff.", {"service": "positive"}),
        ("the curry wasnt tasty", {"food": "negative"}),
        ("It took an hour for anyone to notice us.", {"service": "negative"}),
        ("It cost us a small fortune.", {"price": "negative"}),
        ("STALE BREAD AND A LAZY WAITRESS", {"food": "negative", "service": "negative"}),
        ("The fish was superb. Sadly the lamb was dry.", {"food": "mixed"}),
        ("Great service but it was very noisy.", {"service": "positive", "ambience": "negative"}),
        ("The soup was okay.", {"food": "neutral"}),
        ("We arrived on Thursday.", {}),
    ],
)
def test_hard_kinds_of_review(text, expected):
    found = verdicts(load("restaurants").tag(text))
    assert {name: side for name, side in found.items() if name != "miscellaneous"} == expected


@both
@settings(derandomize=True, max_examples=40, deadline=None)
@given(texts=st.lists(reviews, max_size=8))
def test_spans_slice_back_and_neighbours_change_nothing(name, texts):
    tagger = load(name)
    together = list(tagger.tag_many(texts))
    assert together == [tagger.tag(text) for text in texts]
    for text, labels in zip(texts, together, strict=True):
        assert {one.name for one in labels.categories} == {one.category for one in labels.aspects} - {None}
        for aspect in labels.aspects:
            assert 0 <= aspect.score <= 1
            for span in filter(None, [aspect.term, *aspect.opinions]):
                assert span.text == text[span.start : span.end]
                assert aspect.sentence.start <= span.start <= span.end <= aspect.sentence.end


@both
def test_the_end_of_the_longest_review_is_read(name):
    ending = " The waitress was very rude."
    filler = ("x-y/" * 90 + " and so on ") * 5 + "and so it went on " * 6000
    labels = load(name).tag(filler[: MAX_CHARACTERS - len(ending) - 1] + "." + ending)
    assert labels.aspects[-1].term.text == "waitress"
    with pytest.raises(DataError, match="100,000"):
        load(name).tag("a" * (MAX_CHARACTERS + 1))


@both
def test_texts_without_english_words_get_a_status_and_no_labels(name):
    labels = list(load(name).tag_many(["", " \n", "La comida llegó fría y nadie nos atendió."]))
    assert [one.status for one in labels] == ["empty", "empty", "unsupported_language"]
    assert not any(one.categories or one.aspects for one in labels)


def test_tag_many_is_lazy_and_refuses_a_bare_string():
    tagger = load("restaurants-fast")
    assert verdicts(next(tagger.tag_many(itertools.repeat("Great pizza.")))) == {"food": "positive"}
    with pytest.raises(TypeError):
        next(tagger.tag_many("Great pizza."))


def test_new_words_are_forgotten_without_changing_labels(monkeypatch):
    monkeypatch.setattr(analysis, "_MOST_STRINGS", 300)
    tagger = Tagger.load("restaurants-fast")
    before = tagger.tag("Great pizza.")
    sizes = []
    for batch in range(6):
        tagger.tag("the " + " and the ".join(f"word{batch}x{at}" for at in range(200)))
        sizes.append(len(tagger.model.analyser.parser._nlp.vocab.strings))
    assert max(sizes) < sizes[0] + 700
    assert tagger.tag("Great pizza.") == before


def test_a_batch_leaves_no_arrays_for_the_garbage_collector():
    tagger, texts = load("restaurants"), [one.text for one in gadgets.examples()]
    list(tagger.tag_many(texts))
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(5):
            list(tagger.tag_many(texts))
        assert tracemalloc.get_traced_memory()[0] < 1_000_000
    finally:
        tracemalloc.stop()
        gc.enable()


def test_tagging_stores_no_device_id_for_telemetry(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    program = "from absa_model import Tagger; Tagger.load().tag('Great soup.')"
    subprocess.run([sys.executable, "-c", program], env=home, check=True)
    assert list(tmp_path.iterdir()) == []


def test_the_quicker_parse_is_the_one_that_spacy_gives():
    texts = [one.text for one in gadgets.examples()] + ["Fine", "If the soup we ordered is late, we leave."]
    usual = [[(word.head.i, word.dep_) for word in doc] for doc in spacy.load(shipped.PIPELINE).pipe(texts)]
    ours = load("restaurants-fast").model.analyser.parser.parse(texts)
    assert [list(zip(one.heads, one.relations, strict=True)) for one in ours] == usual


def test_explain_names_the_feature_behind_a_label():
    best = load("restaurants-fast").explain("We liked the waitress.")[0]
    assert (best.category, best.given) == ("service", True)
    assert "waitress" in [reason.feature for reason in best.reasons[:4]]
