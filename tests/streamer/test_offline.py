import csv
import io
import json
import os
import signal
import subprocess

import pytest
from click.testing import CliRunner

from absa_model.tagger import Tagger
from streamer.cli import main
from tests import gadgets
from tests.services import ABSA


def absa(*arguments, fails=False, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert (result.exit_code != 0) == fails, result.output
    return result


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    path = tmp_path_factory.mktemp("offline") / "labelled.csv"
    path.write_text(gadgets.as_csv())
    return path


@pytest.fixture(scope="module")
def model(labelled):
    absa("train", labelled, "--out", labelled.with_name("gadgets"), "--preset", "fast")
    return labelled.with_name("gadgets")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.jsonl"
    texts = [example.text for example in gadgets.examples()] * 30
    path.write_text("".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts)))
    return path


def events(output):
    return [json.loads(line) for line in output.splitlines()]


def test_tag_writes_one_event_per_row_with_only_the_named_fields(model, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Review,Date,Rating,Email\nThe camera is great.,25/05/2026,5,a@example.com\n,,1,\n")
    first, second = events(absa("tag", path, "--model", model).stdout)
    assert (first["time"], first["meta"], first["model"]["name"]) == (
        "2026-05-25T00:00:00Z",
        {"rating": 5},
        "gadgets",
    )
    assert [(one["name"], one["polarity"]) for one in first["categories"]] == [("camera", "positive")]
    assert (second["status"], second["categories"]) == ("empty", [])


def test_tag_keeps_the_rows_before_a_bad_one_and_those_around_a_long_one(model, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": "One."}\n{"text": "Two."}\n{"text": \n')
    result = absa("tag", path, "--model", model, fails=True)
    assert ([one["text"] for one in events(result.stdout)], "line 3" in result.stderr) == (
        ["One.", "Two."],
        True,
    )
    path.write_text(f'{{"text": "{"a" * 100_001}"}}\n{{"text": "Two."}}\n')
    result = absa("tag", path, "--model", model, fails=True)
    assert ([one["text"] for one in events(result.stdout)], "line 1" in result.stderr) == (["Two."], True)


def test_csv_holds_no_formula_and_can_be_trained_on(model, tmp_path):
    hostile = ["=1+1 The camera is great.", " @SUM(A1)", "-2 stars", "\t+1", "＝1"]
    path = tmp_path / "a.jsonl"
    path.write_text(
        "".join(json.dumps({"id": text, "text": text, "product": text}) + "\n" for text in hostile)
    )
    written = absa("tag", path, "--model", model, "--output", "csv").stdout_bytes
    rows = list(csv.DictReader(io.StringIO(written.decode("utf-8-sig"))))
    assert [row["text"] for row in rows] == [f"'{text}" for text in hostile]
    assert all(row["id"].startswith("'") and row["product"].startswith("'") for row in rows)
    assert (rows[0]["categories"], rows[0]["category: camera"]) == ("camera:positive", "positive")
    (tmp_path / "out.csv").write_bytes(written)
    assert (
        json.loads(absa("evaluate", tmp_path / "out.csv", "--model", model, "--json").stdout)["micro"][
            "recall"
        ]
        == 100
    )


def test_the_view_marks_terms_and_disarms_the_review_s_own_escapes(model):
    text = "\x1b[2J The lens is bad."
    shown = absa("tag", "--text", text, "--model", model, "--output", "view", color=True).stdout
    assert "\x1b[2J" not in shown
    assert "\x1b[31m\x1b[1m\x1b[4mlens" in shown


def test_the_summary_ranks_categories_by_complaints(model):
    texts = ["The camera is great.", "The courier is bad.", "The courier is bad.", "The battery is terrible."]
    shown = absa("tag", *(f"--text={text}" for text in texts), "--model", model, "--output", "summary").stdout
    rows = [line.split() for line in shown.splitlines()[1:4]]
    assert [row[:3] for row in rows] == [["delivery", "2", "2"], ["battery", "1", "1"], ["camera", "1", "0"]]
    assert "courier 2 (bad: 2)" in shown


def test_the_summary_puts_general_verdicts_last():
    texts = ["Worst phone ever.", "This phone is terrible.", "The battery is terrible."]
    shown = absa("tag", *(f"--text={text}" for text in texts), "--model", "phones", "--output", "summary")
    rows = [line.split()[:3] for line in shown.stdout.splitlines()[1:3]]
    assert rows == [["battery", "1", "1"], ["miscellaneous", "2", "2"]]


def test_standard_input_settles_its_own_format_and_dates(model):
    table = "text;date\nThe lens is bad.;01/02/2024\nFine.;13/02/2024\n"
    done = subprocess.run([*ABSA, "tag", "-", "--model", model], input=table, text=True, capture_output=True)
    assert [one["time"][:10] for one in events(done.stdout)] == ["2024-02-01", "2024-02-13"]


def test_a_slow_pipe_gets_each_label_before_its_next_line(model):
    command = [*ABSA, "tag", "-", "--model", model, "--workers", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for number in range(6):
            print(f"Lens {number} is bad.", file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == f"Lens {number} is bad."
    assert process.returncode == 0


def test_several_workers_write_what_one_does(model, large):
    several = subprocess.run([*ABSA, "tag", large, "--model", model, "--workers", "3"], capture_output=True)
    assert [one["id"] for one in events(several.stdout)] == list(map(str, range(3240)))
    assert several.stdout == absa("tag", large, "--model", model, "--workers", 1).stdout_bytes


def heed_ctrl_c():
    """A test run that a shell started in the background would pass on its deafness to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C", "kill"])
def test_an_early_end_is_quiet_and_leaves_no_worker(model, large, ending):
    command = [*ABSA, "tag", large, "--model", model, "--workers", "2"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0, preexec_fn=heed_ctrl_c
    ) as process:
        for _ in range(1100):  # By now the workers have started.
            assert process.stdout.readline()
        if ending == "closed pipe":
            process.stdout.close()
        else:
            os.killpg(process.pid, signal.SIGINT) if ending == "Ctrl-C" else process.kill()
            process.stdout.read()
        # Workers share this pipe, so it ends only when the last of them has.
        complaints = [line for line in process.stderr.read().splitlines() if not line.startswith(b"Tagging")]
    assert (complaints, process.returncode) == ([], {"closed pipe": 1, "Ctrl-C": 130, "kill": -9}[ending])


def test_train_replaces_a_model_and_nothing_else(labelled, model, tmp_path):
    (tmp_path / "thesis.txt").write_text("Years of work.")
    for out in (tmp_path, tmp_path / "thesis.txt", tmp_path / "thesis.txt" / "model"):
        assert absa("train", labelled, "--out", out, "--preset", "fast", fails=True).stderr.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Years of work."]
    before = Tagger.load(model).version
    absa("train", labelled, "--out", model, "--preset", "fast")
    assert Tagger.load(model).version == before


def test_thresholds_and_families_are_settings(labelled, tmp_path):
    flags = "--least-count 2 --relevance 0.5 --relevance camera=0.6 --redundancy 1"
    flags += " --add-family bi-tagged --terms chunks"
    absa("train", labelled, "--out", tmp_path, "--preset", "paper-filter", *flags.split())
    tagger = Tagger.load(tmp_path)
    assert tagger.model.card.settings.selection.relevance == {"": 0.5, "camera": 0.6}
    best = tagger.explain("A terrible lens.")[0]
    assert (best.category, {reason.family for reason in best.reasons}) == ("camera", {"content", "bi-tagged"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--preset fast --redundancy 0.9", "Thresholds are for"),
        ("--preset paper-filter --relevance lens=0.5", "lens, which no example has"),
        ("--preset fast --add-family colours", "bi-tagged"),
        ("--preset fast --fine-tune", "accurate preset"),
        ("--base bert", "--fine-tune"),
        ("--unlabelled reviews.csv", "categories file"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(labelled, tmp_path, flags, message):
    assert message in absa("train", labelled, "--out", tmp_path, *flags.split(), fails=True).stderr


def test_evaluate_prints_scores_and_the_worst_errors(model, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "text,labels\nThe lens is bad.,optics:negative\nThe courier is bad.,battery\nA bad parcel.,delivery\n"
    )
    result = absa("evaluate", path, "--model", model, "--rename", "optics=camera")
    assert "All categories (micro) 66.7 66.7 66.7 3 3" in " ".join(result.stdout.split())
    assert "The courier is bad.\n    missed battery; added delivery" in result.stdout
    assert "Only the data has 'optics'" in absa("evaluate", path, "--model", model).stderr


def test_explain_shows_the_features_behind_a_label(model):
    rows = absa("model", "explain", "The lens is bad.", "--model", model).stdout.splitlines()
    assert rows[2].split()[:2] == ["camera", "yes"]
    assert "lens" in rows[2]


def test_from_raw_reviews_to_a_model(labelled, tmp_path):
    categories = tmp_path / "categories.toml"
    absa("discover", labelled, "--out", categories)
    edited = categories.read_text().replace("[categories.battery]", '[categories."Power & charging"]')
    categories.write_text(edited)
    assert "may hold your edits" in absa("discover", labelled, "--out", categories, fails=True).stderr
    assert categories.read_text() == edited
    absa("train", categories, "--unlabelled", labelled, "--out", tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    (found,) = tagger.tag("What a terrible battery.").categories
    assert (found.name, found.polarity) == ("Power & charging", "negative")
    assert "model-labelled" in tagger.model.card.data
