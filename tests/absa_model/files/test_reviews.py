import csv
import gzip
import io
import json
import tracemalloc
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model.errors import DataError
from absa_model.files import Source, read_reviews

FIRST, SECOND = "Great pasta, slow service.", "The café was loud."
TABLE = f'id,text,rating\nr1,"{FIRST}",4\nr2,{SECOND},1.5\n'
ROWS = [{"id": "r1", "text": FIRST, "rating": 4}, {"id": "r2", "text": SECOND, "rating": 1.5}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
EXPECTED = [("r1", FIRST, {"rating": 4}), ("r2", SECOND, {"rating": 1.5})]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def read(path, *fields):
    return [(row.id, row.text, row.meta(["rating", "product"])) for row in read_reviews(path, *fields)]


def texts(path, *fields):
    return [row.text for row in read_reviews(path, *fields)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


SAME_REVIEWS = {
    "plain.csv": TABLE,
    "excel.CSV": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "old-mac.csv": TABLE.replace("\n", "\r"),
    "european.csv": f"sep=;\nID;Review Text;Rating\nr1;{FIRST};4\nr2;{SECOND};1,5\n;;\n",
    "spaced.csv": f'id , text , rating\nr1, "{FIRST}", 4\n   \nr2, {SECOND}, 1.5\n\n',
    "titled.csv": "Reviews of May\nDescription,all branches\n\n" + TABLE + "Total,,5.5\n",
    "units.csv": TABLE.replace("\n", "\n,,(1-5)\n", 1),
    "joined.csv": TABLE.replace("r2", "id,text,rating\nr2"),
    "fenced.csv": f"```csv\n{TABLE}```\n",
    "tabs.tsv": f"rating\tbody\tid\n4\t{FIRST}\tr1\n1.5\t{SECOND}\tr2\n",
    "tabs.txt": f"id\ttext\trating\nr1\t{FIRST}\t4\nr2\t{SECOND}\t1.5",
    "packed.csv.gz": gzip.compress(TABLE.encode()),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "no-suffix": LINES,
    "array.jsonl": json.dumps(ROWS),
    "indented.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "envelope.json": json.dumps({"count": 2, "data": ROWS}, indent=2),
    "one-line-envelope.json": json.dumps({"reviews": ROWS}),
    "book.xlsx": workbook(
        Notes=[["Exported in May"]],
        Data=[[], [None, "Id", "Comment", "RATING"], *([None, *row.values()] for row in ROWS)],
    ),
}


@pytest.mark.parametrize("name", SAME_REVIEWS)
def test_a_file_reads_the_same_however_it_was_saved(saved, name):
    assert read(saved(name, SAME_REVIEWS[name])) == EXPECTED


def test_plain_text_and_a_lone_column_keep_their_commas(saved):
    assert texts(saved("a.txt", f'{FIRST}\n\n"Fresh" fish, they said.\n')) == [
        FIRST,
        '"Fresh" fish, they said.',
    ]
    assert texts(saved("a.csv", f'review\n{FIRST}\n"{SECOND}"\n')) == [FIRST, SECOND]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(saved, encoding):
    path = saved("a.csv", (TABLE.replace("é", "e") if encoding == "utf-16-le" else TABLE).encode(encoding))
    with pytest.raises(DataError, match="--encoding"):
        read(path)
    assert read(Source(path, encoding=encoding))[0] == EXPECTED[0]


def test_fields_may_be_dotted_paths(saved):
    path = saved("a.jsonl", '{"key": 7, "payload": {"after": {"Body": "Good.", "at": 1779724440000}}}')
    (row,) = read_reviews(path, "payload.after.body", "key", "payload.after.at")
    assert (row.id, row.text, row.time) == ("7", "Good.", datetime(2026, 5, 25, 15, 54, tzinfo=UTC))
    with pytest.raises(DataError, match=r"'payload\.after\.Body'.*--text-field"):
        read(path)


def test_a_row_without_text_still_counts(saved):
    path = saved("a.jsonl", '{"id": 1}\n{"text": null}\n{"text": NaN}\n{"text": "cut \\ud83d"}')
    assert texts(path) == ["", "", "", "cut ?"]


def test_a_missing_id_depends_on_content_and_place_but_not_on_the_form(saved):
    ids = [row.id for row in read_reviews(saved("a.txt", "Good.\nGood.\n"))]
    assert len(set(ids)) == 2
    assert [row.id for row in read_reviews(saved("a.csv", "Title\n\nnote;text\nx;Good.\ny;Good.\n"))] == ids
    assert next(read_reviews(saved("b.csv", "text,product\nGood.,p7\n"))).id != ids[0]


def test_a_product_code_stays_text(saved):
    assert read(saved("a.csv", "id,text,Product,rating\n1,Good.,007,n/a\n")) == [
        ("1", "Good.", {"product": "007"})
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "when;words\n1;Good.\n", "pick one of 'when', 'words' with --text-field"),
        ("a.csv", "id,text\n1,Good, but slow\n", "line 2 has 3 cells but the header has 2"),
        ("a.csv", 'id,text\n1,"Good\n2,Bad\n', "line 2: a cell opens a quote"),
        ("a.tsv", 'id\ttext\n1\t"Fresh" fish\n', "--format tsv-unquoted"),
        ("a.csv", "text,Text\na,b\n", "two columns named"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not valid JSON"),
        ("a.json", '[{"text": "a"},]', "record 2 is not valid JSON"),
        ("a.jsonl", '{"text": {"en": "a"}}', r"'text\.en' with --text-field"),
        ("a.jsonl", "5\n", "should be a JSON object"),
        ("a.xml", "<html></html>", "not SemEval's"),
        ("a.xml", "<sentences><sentence>", "not valid XML"),
        ("a.xlsx", "not a workbook", "not a workbook that can be opened"),
        ("a.xlsx", workbook(May=[["text"], ["a"]], June=[["text"], ["b"]]), "'May', 'June' with --sheet"),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-12], "cannot read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_says_why(saved, name, content, message):
    with pytest.raises(DataError, match=message):
        read(saved(name, content))


def test_the_options_that_messages_name_work(saved):
    assert texts(Source(saved("a.tsv", 'id\ttext\n1\t"Fresh" fish\n'), "tsv-unquoted")) == ['"Fresh" fish']
    book = saved("a.xlsx", workbook(May=[["text"], ["a"]], June=[["text"], ["b"]]))
    assert texts(Source(book, sheet="June")) == ["b"]


def test_a_named_field_must_exist(saved, tmp_path):
    with pytest.raises(DataError, match=r"no column 'key'.*--id-field"):
        read(saved("a.csv", TABLE), None, "key")
    with pytest.raises(DataError, match="No such file"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "xml"])
def test_memory_does_not_grow_with_the_file(saved, suffix):
    text, count = "word " * 200, 3000
    content = {
        "csv": "id,text\n" + f"1,{text}\n" * count,
        "jsonl": f'{{"text": "{text}"}}\n' * count,
        "json": json.dumps([{"text": text}] * count),
        "xml": f"<sentences>{f'<sentence><text>{text}</text></sentence>' * count}</sentences>",
    }[suffix]
    path = saved(f"a.{suffix}", content)
    next(read_reviews(path))  # Imports are not counted.
    tracemalloc.start()
    seen = sum(1 for _ in read_reviews(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert seen == count
    assert peak < len(content) / 3


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    reviews=st.lists(
        st.text(st.sampled_from("ab é😀,;|\t\"\n\r'=")).map("x{}".format), min_size=1, max_size=5
    ),
    separator=st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, reviews, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(reviews)])
    assert texts(path) == reviews


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    pieces=st.lists(
        st.sampled_from([*(bytes([b]) for b in b',;"\n\r\t{}[]:<>\0\xff1 '), b"text", b'"text"', b"time"])
    ),
    suffix=st.sampled_from(["csv", "json", "txt", "xml", "xlsx"]),
)
def test_any_bytes_are_read_or_refused_in_one_line(tmp_path_factory, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise.{suffix}"
    path.write_bytes(b"".join(pieces))
    try:
        assert all(isinstance(text, str) for text in texts(path))
    except DataError as error:
        assert "\n" not in str(error)
