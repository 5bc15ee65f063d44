import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model.errors import DataError
from absa_model.example import Example, Term
from absa_model.files import parse_example, read_examples

TEXT = "Great pasta but a rude waiter."
BOTH = {"food": "positive", "service": "negative"}
TERMS = [Term(6, 11, "positive"), Term(23, 29, "negative")]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_examples(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        f"text,labels\n{TEXT},food:positive; service:negative\n",
        f'text,labels\n{TEXT},"food (Positive), service (neg)"\n',
        f"text,category,polarity\n{TEXT},food|service,positive|negative\n",
        f"text,category,polarity\n{TEXT},\"['food', 'service']\",\"['positive', 'negative']\"\n",
        f"text,categories\n{TEXT},\"{{'food': 'positive', 'service': 'negative'}}\"\n",
        f"id,Review,Aspect,Sentiment\n1,{TEXT},food,positive\n2,Hm.,,\n3,{TEXT},service,NEGATIVE.\n",
    ],
)
def test_labels_in_one_cell_or_one_row_each(read, content):
    example = read("a.csv", content)[0]
    assert (example.text, example.categories, example.terms) == (TEXT, BOTH, None)


def test_labels_in_one_column_each(read):
    content = f"text,food,service,price\n{TEXT},positive,x,0\n"
    with pytest.raises(DataError, match="--category-columns"):
        read("a.csv", content)
    (example,) = read("a.csv", content, category_columns=["food", "service", "price"])
    assert example.categories == {"food": "positive", "service": None}
    with pytest.raises(DataError, match="'-1' is not a polarity"):
        read("a.csv", f"text,food\n{TEXT},-1\n", category_columns=["food"])


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "category", "polarity"], [TEXT, "food", "positive"], [None, "service", "negative"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert [example.categories for example in read_examples(tmp_path / "a.xlsx")] == [BOTH]


def test_terms_are_found_by_their_words_and_offsets(read):
    rows = (
        f"{TEXT},food,Pasta,positive,\n{TEXT},service,waiter,negative,21\nTea or tea?,food,tea,,7\nHm.,,,,\n"
    )
    examples = read("a.csv", "text,category,term,polarity,from\n" + rows)
    assert [example.terms for example in examples] == [TERMS, [Term(7, 10)], []]


def test_names_stay_as_written_in_their_commonest_spelling(read):
    notes = []
    rows = 'a,Anecdotes/Misc\nb,anecdotes/misc.\nc,Anecdotes/Misc\nd,"Food, drinks; FOOD#QUALITY"\n,food\n'
    examples = read("a.csv", "text,category\n" + rows, note=notes.append)
    assert [list(one.categories) for one in examples] == [["Anecdotes/Misc"]] * 3 + [
        ["Food, drinks", "FOOD#QUALITY"]
    ]
    assert "passed over: 1" in notes[0]
    assert "'anecdotes/misc.' is read as 'Anecdotes/Misc'" in notes[1]


def test_semeval_2014(read):
    examples = read(
        "a.xml",
        f"""<sentences><sentence id="7"><text>{TEXT}</text>
        <aspectTerms><aspectTerm term="pasta" polarity="conflict" from="6" to="11"/></aspectTerms>
        <aspectCategories><aspectCategory category="food" polarity="conflict"/></aspectCategories></sentence>
        <sentence id="8"><text>Fish &amp; chips.</text></sentence></sentences>""",
    )
    assert examples == [
        Example(TEXT, {"food": "mixed"}, [Term(6, 11, "mixed")], "7"),
        Example("Fish & chips.", {}, [], "8"),
    ]


def test_semeval_2016_by_sentence_and_by_review(read):
    examples = read(
        "a.xml",
        f"""<Reviews><Review rid="1"><sentences><sentence id="1:0"><text>{TEXT}</text><Opinions>
        <Opinion target="pasta" category="FOOD#QUALITY" polarity="positive" from="6" to="11"/>
        <Opinion target="NULL" category="FOOD#QUALITY" polarity="negative" from="0" to="0"/>
        </Opinions></sentence><sentence id="1:1" OutOfScope="TRUE"><text>Go next door.</text></sentence>
        </sentences></Review>
        <Review rid="2"><sentences><sentence><text>Slow.</text></sentence>
        <sentence><text>Very.</text></sentence>
        </sentences><Opinions><Opinion category="SERVICE#GENERAL" polarity="negative"/></Opinions></Review>
        </Reviews>""",
    )
    assert examples == [
        Example(TEXT, {"FOOD#QUALITY": "mixed"}, TERMS[:1], "1:0"),
        Example("Slow. Very.", {"SERVICE#GENERAL": "negative"}, [], "2"),
    ]


def test_a_corrected_event_is_an_example_whose_categories_win(read):
    event = {
        "id": "r1",
        "text": TEXT,
        "categories": [{"name": "food", "polarity": "positive", "score": 0.9}, "price"],
        "aspects": [
            {
                "category": "service",
                "polarity": "negative",
                "term": {"text": "waiter", "start": 23, "end": 29},
            },
            {"category": "food", "polarity": "positive", "term": None},
        ],
    }
    wanted = Example(TEXT, {"food": "positive", "price": None}, TERMS[1:], "r1")
    assert parse_example(event) == wanted
    assert read("a.jsonl", json.dumps(event)) == [wanted]
    del event["categories"]
    assert parse_example(event).categories == BOTH


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,category,polarity\nGood.,food,0\n", "line 2: '0' is not a polarity.*--polarity-field none"),
        ("text,category,polarity\nGood.,a;b;c,positive;negative\n", "3 categories but 2 polarities"),
        ("text,category,term\nGood.,food,soup\n", "'soup' is not in the text"),
        ("text,kind\nGood.,food\n", "'text', 'kind' with --category-field"),
        ("text,category\n", "holds no labelled text"),
        (f"text,category\n{'a' * 100_001},food\n", "line 2: the text has 100,001 characters"),
    ],
    ids=range(6),
)
def test_labels_that_cannot_be_read_say_why(read, content, message):
    with pytest.raises(DataError, match=message):
        read("a.csv", content)


def test_an_example_must_state_its_categories():
    assert parse_example({"text": "Hm.", "categories": []}).categories == {}
    with pytest.raises(DataError, match='no "categories"'):
        parse_example({"text": "Hm."})


KEYS = st.sampled_from(["name", "polarity", "category", "term", "text", "start", "end", ""])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 40)
    | st.floats()
    | st.sampled_from(["", "pasta", "pos", "[", "{1}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(categories=VALUES, aspects=st.none() | st.lists(st.dictionaries(KEYS, VALUES, max_size=3), max_size=2))
def test_any_json_is_a_sound_example_or_refused(categories, aspects):
    try:
        example = parse_example({"text": TEXT, "categories": categories, "aspects": aspects})
    except DataError:
        return
    assert all(isinstance(name, str) and name.strip() for name in example.categories)
    assert all(0 <= term.start < term.end <= len(TEXT) for term in example.terms or ())


def test_a_term_is_found_however_its_accents_are_stored():
    example = parse_example({"text": "Good cre\u0300me.", "aspects": [{"term": "crème"}]})
    assert [(term.start, term.end) for term in example.terms] == [(5, 11)]
