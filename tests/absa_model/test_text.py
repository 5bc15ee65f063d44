import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model.language import is_english
from absa_model.text import MAX_SENTENCE_CHARACTERS, CleanText


def sentences(text):
    return [sentence for _, sentence in CleanText(text).sentences()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nice room. Rude host!", ["Nice room.", "Rude host!"]),
        ("Nice room.Rude host.", ["Nice room.", "Rude host."]),
        ("nice room....rude host!!!", ["nice room.", "rude host!"]),
        ("poor batteryGood screen", ["poor battery", "Good screen"]),
        ("My OnePlus beats an iPhone", ["My OnePlus beats an iPhone"]),
        ("Dr. Rao gave it 4.5 at 9 p.m. today", ["Dr. Rao gave it 4.5 at 9 p.m. today"]),
        ("Tea &amp; cake<br/>It wasn&#39;t <b>bad</b>", ["Tea & cake", "It wasn't bad"]),
        ("Bed: soft\r\n\r\nView: none", ["Bed: soft", "View: none"]),
        ("Food- good\n-well-made tea", ["Food: good", "well-made tea"]),
        ("NOISY ROOM", ["noisy room"]),
        ("Coffee👍👍 see https://example.com/a.b", ["Coffee good see"]),
        ("Cre\u0300me bru\u0302le\u0301e", ["Crème brûlée"]),
        ("2 < 3 and 5 > 4", ["2 < 3 and 5 > 4"]),
        (" *** \ud800 🙂 ... ", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


def test_a_run_on_text_is_divided_and_nothing_is_cut():
    text = "the soup was hot " * 500
    found = sentences(text)
    assert max(map(len, found)) <= MAX_SENTENCE_CHARACTERS
    assert " ".join(found) == text.strip()


NOISE = st.sampled_from(
    ["&amp;", "&#39;", "<br />", "  ", "\r\n", "!!!", "😀", "👍👍", "’", "\x00", "---", "é", "e\u0301", " "]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(NOISE, max_size=8), st.lists(NOISE, max_size=8))
def test_a_word_is_found_again_whatever_surrounds_it(before, after):
    original = f"soup{''.join(before)} zebra {''.join(after)}"
    clean = CleanText(original)
    at = clean.text.index("zebra")
    start, end = clean.locate(at, at + 5)
    assert original[start:end] == "zebra"


@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "Mutton rogan josh",
        "Best tacos al pastor",
        "Gnocchi al pesto was superb",
        "Bon appetit!",
        "10/10",
    ],
)
def test_short_english_and_dish_names_pass(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Le serveur était aimable mais les plats sont arrivés froids.",
        "Das Zimmer war sauber, aber leider sehr laut.",
        "El hotel es muy bonito y la gente amable",
        "Ужасно",
        "服务很好",
    ],
)
def test_other_languages_do_not(text):
    assert not is_english(text)
