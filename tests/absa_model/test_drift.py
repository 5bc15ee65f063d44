import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from absa_model.drift import ALARM, Share, StrayTerms, Tally, drift, surge

SHARES = st.integers(0, 5000).flatmap(lambda of: st.builds(Share, st.integers(0, of), st.just(of)))


def test_drift_is_the_g_test():
    table = [[400, 3600], [100, 400]]
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert (drift(Share(400, 4000), Share(100, 500)) * ALARM) ** 2 == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(SHARES, SHARES)
def test_drift_is_defined_for_any_counts_and_is_none_between_equal_shares(first, second):
    assert drift(first, second) == pytest.approx(drift(second, first), abs=1e-5)
    assert drift(first, Share(2 * first.hits, 2 * first.of)) < 1e-5
    assert drift(first, Share(0, 0)) < 1e-5


def test_only_a_large_rise_is_a_surge():
    assert drift(Share(400, 4000), Share(86, 500)) < 1 < surge(Share(400, 4000), Share(86, 500))
    for reference, recent in ((1600, 255), (400, 20), (40, 21)):
        assert drift(Share(reference, 4000), Share(recent, 500)) > 0.8
        assert surge(Share(reference, 4000), Share(recent, 500)) < 1


def test_a_few_sightings_of_a_rare_category_are_no_alarm():
    assert drift(Share(0, 4000), Share(4, 500)) < 1


def test_a_tally_forgets_exactly():
    tally = Tally([{"food": True}, {"food": False, "price": True}, {}])
    tally.add({"food": True}, -1)
    assert (tally.share("food"), tally.negative("food"), tally.negative("price")) == ((1, 2), (0, 1), (1, 1))


def test_stray_terms_stay_bounded_fade_and_leave_once_they_fit():
    terms = StrayTerms()
    for number in range(12_000):
        terms.add({f"once {number}": False, "parking": False, "soup": number % 10 > 0})
        assert len(terms.strays) <= 2003
    ((term, count),) = terms.commonest(3)
    assert term == "parking"
    assert count < 6000
    for _ in range(6000):
        terms.add({"parking": True})
    assert terms.commonest(3) == []
