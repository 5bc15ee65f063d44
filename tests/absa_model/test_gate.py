"""What the gate lets through, and what it does not."""

import pytest
from msgspec.structs import replace

from absa_model.comparison import f1, held_out_f1
from absa_model.counts import Counts
from absa_model.example import Example
from absa_model.fitting import Knowledge
from absa_model.gate import Evidence, judge, plausible
from absa_model.observation import truth
from absa_model.training import train
from tests import shop


@pytest.fixture(scope="module")
def model():
    return train(shop.examples(300), preset="fast").model


def fitted(model, observations):
    return model.refit(Knowledge(Counts.of(observations), observations))


def judged(model, new, earlier=(), recent=(), debt=0):
    new, earlier, recent = (list(model.observe(each)) for each in (new, earlier, recent))
    return judge(
        model, fitted(model, earlier), fitted(model, earlier + new), Evidence(earlier, new, recent), debt
    )


def relabelled(examples, change):
    return [replace(one, categories=dict(map(change, one.categories.items()))) for one in examples]


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("count", [1, 8, 200])
@pytest.mark.parametrize(
    "nouns", [shop.NOUNS, shop.MORE_NOUNS, shop.DELIVERY], ids=["usual", "words", "category"]
)
def test_good_feedback_passes(model, nouns, count, seed):
    new = shop.examples(count, nouns, seed)
    assert judged(model, new, recent=shop.examples(100, seed=9)).objection is None


def test_one_correction_passes_whatever_doubtful_feedback_has_cost(model):
    assert judged(model, [Example("The lens is great.", {"screen": "negative"})], debt=1).objection is None


@pytest.mark.parametrize("count", [60, 1000])
def test_shuffled_labels_are_noise(model, count):
    assert judged(model, shop.shuffled(shop.examples(count, seed=1))).objection.reason == "noise"


def test_consistently_wrong_labels_are_worse(model):
    swap = {"camera": "screen", "screen": "camera"}
    new = relabelled(shop.examples(1000, seed=1), lambda label: (swap.get(label[0], label[0]), label[1]))
    objection = judged(model, new).objection
    assert objection.reason == "worse"
    assert "training data" in objection.detail


def test_earlier_feedback_is_defended(model):
    earlier = shop.examples(100, {"camera": ["tripod"], "screen": ["bezel"]}, seed=1)
    new = shop.examples(400, {"screen": ["tripod"], "camera": ["bezel"]}, seed=2)
    assert "earlier feedback" in judged(model, new, earlier).objection.detail


def test_flipped_polarities_are_refused(model):
    flip = {"positive": "negative", "negative": "positive"}
    new = relabelled(shop.examples(1000, seed=1), lambda label: (label[0], flip[label[1]]))
    assert judged(model, new).objection.reason == "polarity"


def test_upending_recent_reviews_takes_clearly_better_scores(model):
    recent = shop.examples(100, {"camera": ["tripod"]}, seed=1)
    before = model.matrix.categories[
        model.matrix.score_observed(list(model.observe(recent))).mean(axis=0).argmin()
    ]
    few, many = (shop.examples(count, {before: ["tripod"]}, seed=2) for count in (4, 60))
    assert judged(model, few).objection is None
    assert judged(model, few, recent=recent).objection.reason == "upends"
    assert judged(model, many, recent=recent).objection is None


def test_good_stretches_of_a_bad_batch_are_found(model):
    batch = (
        shop.shuffled(shop.examples(200, seed=1))
        + shop.examples(50, seed=2)
        + shop.examples(30, shop.DELIVERY)
    )
    found = plausible(fitted(model, []), list(model.observe(batch)))
    assert sum(found[:190]) < 30
    assert all(found[210:])


def test_held_out_scores_do_not_reward_memory(model):
    unique = {name: [f"zq{name[0]}{number}" for number in range(5000)] for name in shop.NOUNS}
    observations = list(model.observe(shop.examples(150, unique)))
    fit, categories = fitted(model, observations), model.matrix.categories
    remembered = fit.matrix.choose(fit.matrix.score_observed(observations))
    assert f1(truth(observations, categories), remembered) > held_out_f1(fit, observations, categories) + 0.2
