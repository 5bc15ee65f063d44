from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from absa_model.analysis import Sentence
from absa_model.errors import ModelError
from absa_model.features import keys_of
from absa_model.fitting import Knowledge
from absa_model.presets import PRESETS, Preset, Selection
from absa_model.published import families
from absa_model.published.chunks import noun_chunks, tag_patterns
from absa_model.published.selection import count_decider, mean_correlations, selected
from absa_model.tagger import Tagger
from absa_model.training import train
from tests import gadgets

# The worked example of docs/published-methods.md.
CATEGORIES = ["food", "service", "price"]
LEMMAS = {
    "pizza": [9, 0, 0],
    "tasty": [6, 0, 0],
    "portion": [6, 0, 3],
    "good": [4, 4, 4],
    "waiter": [0, 6, 0],
    "bill": [0, 3, 3],
    "oyster": [2, 0, 0],
}
COUNTS = np.array(list(LEMMAS.values()), float)


def chosen(selection):
    columns = selected(COUNTS, CATEGORIES, selection).T
    return [[lemma for lemma, kept in zip(LEMMAS, column, strict=True) if kept] for column in columns]


def test_the_frequency_floor_applies_inside_each_category():
    assert chosen(Selection()) == [
        ["pizza", "tasty", "portion", "good"],
        ["good", "waiter", "bill"],
        ["portion", "good", "bill"],
    ]


def test_relevance_must_exceed_the_category_s_own_threshold():
    # Shares: portion is 2/3 food and 1/3 price, good 1/3 of each, bill half service and half price.
    thresholds = {"food": 0.5, "service": 0.5, "price": 0.4}
    assert chosen(Selection(filtered=True, relevance=thresholds, redundancy=1)) == [
        ["pizza", "tasty", "portion"],
        ["waiter"],
        ["bill"],
    ]
    # By default the thresholds are the categories' shares of all counts: 27/50, 13/50 and 10/50.
    assert chosen(Selection(filtered=True, redundancy=1))[1:] == [
        ["good", "waiter", "bill"],
        ["portion", "good", "bill"],
    ]


def test_redundancy_is_the_mean_correlation_with_the_category_s_other_rows():
    # pizza and tasty correlate at 1, and each with portion at sqrt(3)/2 = 0.866.
    assert mean_correlations(COUNTS[:3]) == pytest.approx([0.933, 0.933, 0.866], abs=1e-3)
    thresholds = {"": 0.5, "price": 0.4}
    assert chosen(Selection(filtered=True, relevance=thresholds, redundancy=0.9)) == [
        ["portion"],
        ["waiter"],
        ["bill"],
    ]
    assert chosen(Selection(filtered=True, relevance=thresholds)) == [[], ["waiter"], ["bill"]]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(0, 50), min_size=4, max_size=4, unique=True), min_size=2, max_size=8))
def test_mean_correlations_agree_with_the_table_of_all_pairs(rows):
    wanted = (np.corrcoef(rows).sum(axis=1) - 1) / (len(rows) - 1)
    assert mean_correlations(np.array(rows, float)) == pytest.approx(wanted, abs=1e-8)


def test_counts_become_probabilities_by_naive_bayes():
    keys = keys_of(LEMMAS, "content")
    order = keys.argsort()
    preset = Preset(("content",), selection=Selection())
    decider = count_decider(preset, CATEGORIES, keys[order], COUNTS[order], np.array([19, 9, 9]))
    bag = np.array([keys[0] >> 60 << 60, *keys_of(["bill", "oyster"], "content")], np.uint64)
    # Without oyster, and with one added to each of six rows, the columns sum to 31, 19 and 16.
    odds = np.array([20 * 1 / 31, 10 * 4 / 19, 10 * 4 / 16])
    assert decider.score(bag, 1)[0] == pytest.approx(odds / odds.sum(), rel=1e-5)


def parsed(written):
    """Each token is word/tag/relation/head, and maybe /entity. A lemma follows its word after a colon."""
    rows = [[*token.split("/"), ""][:5] for token in written.split()]
    forms, tags, relations, heads, entities = map(list, zip(*rows, strict=True))
    words, lemmas = [form.split(":")[0] for form in forms], [form.split(":")[-1] for form in forms]
    columns = {"words": words, "lemmas": lemmas, "tags": tags, "relations": relations, "entities": entities}
    columns["heads"] = list(map(int, heads))
    return Sentence(**{each.name: columns.get(each.name, []) for each in fields(Sentence)})


TASTY = parsed("the/DT/det/1 food/NN/nsubj/2 is:be/VBZ/ROOT/2 tasty/JJ/acomp/2 ././punct/2")
SERVED = parsed(
    "we/PRP/nsubjpass/2 were:be/VBD/auxpass/2 served:serve/VBN/ROOT/2 by/IN/agent/2 rude/JJ/amod/5 "
    "staff/NN/pobj/3 in/IN/prep/2 the/DT/det/9 wine/NN/compound/9 bar/NN/pobj/6"
)


def test_the_predicate_takes_the_place_of_the_copula():
    assert families.selected_pairs(TASTY) == ["food-tasty", "be-tasty"]
    assert families.content_lemmas(TASTY) == ["food", "tasty"]


def test_prepositions_give_way_to_their_objects():
    relations = {(name, SERVED.lemmas[at]) for name, _, at in families.stanford_dependencies(SERVED)}
    assert {("agent", "staff"), ("nmod", "bar"), ("nn", "wine"), ("case", "in")} <= relations
    assert families.selected_pairs(SERVED) == ["staff-serve", "rude-staff", "bar-serve", "wine-bar"]
    others = set(families.all_pairs(SERVED)) - set(families.selected_pairs(SERVED))
    assert others == {"we-serve", "be-serve", "by-staff", "in-bar"}


def test_bi_tagged_pairs_are_chosen_by_their_tags():
    assert families.bi_tagged(SERVED) == ["rude staff", "wine bar"]


def terms(extract, sentence):
    return [" ".join(sentence.words[start:end]) for start, end in extract(sentence)]


def test_a_chunk_needs_an_adjective_and_a_tag_pattern_does_not():
    assert terms(noun_chunks, SERVED) == ["staff"]
    assert terms(tag_patterns, SERVED) == ["staff", "wine bar"]


def test_an_adjective_joins_the_term_when_another_judges_it():
    sentence = parsed(
        "rear/JJ/amod/1 camera/NN/nsubj/5 and/CC/cc/1 battery/NN/compound/4 life/NN/conj/1 "
        "are:be/VBP/ROOT/5 great/JJ/acomp/5"
    )
    assert terms(noun_chunks, sentence) == ["rear camera", "battery life"]


def test_entities_drop_dates_and_keep_names_whole():
    written = (
        "nice/JJ/amod/1 nova/NNP/ROOT/1{0} 8/CD/nummod/1{0} on/IN/prep/1 wet/JJ/amod/5 monday/NNP/pobj/3{1}"
    )
    assert terms(noun_chunks, parsed(written.format("", ""))) == ["nova", "monday"]
    assert terms(noun_chunks, parsed(written.format("/PRODUCT", "/DATE"))) == ["nova 8"]


@pytest.mark.parametrize("preset", [name for name in PRESETS if name.startswith(("paper-", "dense"))])
def test_each_preset_gives_one_category_and_survives_saving(preset, tmp_path):
    trained = train(gadgets.examples(), preset=preset)
    trained.save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert tagger.version == trained.version
    assert len(tagger.tag("The camera is great but the courier was bad.").categories) == 1
    best = tagger.explain("The lens is terrible.")[0]
    assert {reason.family for reason in best.reasons} <= set(PRESETS[preset].deciding_families)
    if preset != "paper-filter":  # Words of one category alone all correlate, so its filter drops them.
        (aspect,) = tagger.tag("The lens is terrible.").aspects
        assert (aspect.category, aspect.term.text, aspect.polarity) == ("camera", "lens", "negative")


def test_dense_is_repeatable_takes_two_categories_and_does_not_learn_live():
    examples = [one for one in gadgets.examples() if "delivery" not in one.categories]
    tagger = train(examples, preset="dense")
    assert train(examples, preset="dense").version == tagger.version
    assert [tagger.tag(f"A great {name}.").categories[0].name for name in tagger.categories] == [
        "battery",
        "camera",
    ]
    with pytest.raises(ModelError, match="cannot learn live"):
        tagger.model.refit(Knowledge())
