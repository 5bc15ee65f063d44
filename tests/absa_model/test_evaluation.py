import pytest

from absa_model.errors import DataError
from absa_model.evaluation import Accuracy, Score, calibration_error, evaluate
from absa_model.example import Example, Term
from absa_model.labels import Aspect, Category, Extent, Labels, Span


class Scripted:
    """A tagger whose answers are known, so that the scores can be worked out on paper."""

    categories = ("food", "price", "service")

    def __init__(self, **answers):
        self.answers = answers

    def tag_many(self, texts):
        for text in texts:
            given = self.answers[text]
            aspects = [
                Aspect(name, polarity, score, Extent(0, 9), Span("", *span), [])
                for name, polarity, score, span in given
            ]
            yield Labels("ok", [Category(*one[:3]) for one in given], aspects)

    def polarities(self, texts):
        for text in texts:
            yield dict.fromkeys(self.categories, "negative") | {one[0]: one[1] for one in self.answers[text]}


TAGGER = Scripted(
    first=[("food", "positive", 0.9, (0, 4))],
    second=[("food", "positive", 0.9, (0, 3)), ("price", "positive", 0.5, (4, 6))],
    third=[("price", "negative", 0.5, (1, 2))],
)
EXAMPLES = [
    Example("first", {"food": "positive", "service": "negative"}, [Term(0, 4, "positive")], "1"),
    Example("second", {"Service": "neutral"}, [Term(0, 4, "positive"), Term(4, 6, "negative")], "2"),
    Example("third", {"price": "mixed"}, [], "3"),
]


def test_scores_worked_out_on_paper():
    result = evaluate(TAGGER, EXAMPLES)
    assert result.categories == {
        "food": Score(50.0, 100.0, 66.67, labelled=1, found=2, correct=1),
        "price": Score(50.0, 100.0, 66.67, labelled=1, found=2, correct=1),
        "service": Score(0.0, 0.0, 0.0, labelled=2, found=0, correct=0),
    }
    assert result.micro == Score(50.0, 50.0, 50.0, labelled=4, found=4, correct=2)
    assert (result.micro_shared, result.notes) == (None, [])
    # The first text's service was not found, and its polarity is still judged.
    assert (result.polarity, result.polarity_with_mixed) == (Accuracy(66.67, 3), Accuracy(50.0, 4))
    assert result.terms == Score(50.0, 66.67, 57.14, labelled=3, found=4, correct=2)
    assert result.terms_with_polarity.correct == 1
    assert result.calibration_error == 0.2
    assert [mistake.id for mistake in result.worst_errors] == ["2", "1", "3"]
    assert (result.worst_errors[0].missed, result.worst_errors[0].spurious) == (
        ["service"],
        {"food": 0.9, "price": 0.5},
    )


def test_a_repeated_label_counts_once():
    assert Score.of([(["food", "food"], ["food", "food"])]) == Score(100.0, 100.0, 100.0, 1, 1, 1)


def test_calibration_gaps_do_not_cancel_across_bins():
    assert calibration_error([(1.0, False), (0.5, True), (0.5, True), (1.0, True)]) == 0.5


def test_categories_that_are_not_shared_count_against_the_model_and_are_named():
    result = evaluate(TAGGER, [Example("second", {"food": None, "parking": None})])
    assert (result.micro.f1, result.micro_shared.f1) == (50.0, 100.0)
    assert "Only the data has 'parking'" in result.notes[0]
    assert "Only the model has 'price', 'service'" in result.notes[1]
    assert (result.polarity, result.terms, result.worst_errors) == (None, None, [])


def test_terms_alone_are_scored_alone():
    result = evaluate(TAGGER, [Example("first", {}, [Term(0, 4)])])
    assert (result.micro, result.categories, result.terms.f1, result.terms_with_polarity) == (
        None,
        {},
        100.0,
        None,
    )


def test_data_with_nothing_in_common_is_refused():
    with pytest.raises(DataError, match=r"nothing to score.*'battery'.*--rename"):
        evaluate(TAGGER, [Example("first", {"battery": None})])
