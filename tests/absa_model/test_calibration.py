import numpy as np
import pytest
from scipy.optimize import minimize

from absa_model.calibration import _fit


@pytest.mark.parametrize(("rows", "noise"), [(0, 1), (5, 1), (400, 1), (400, 0)])
def test_the_fit_is_the_minimum_that_scipy_finds_even_from_a_bad_prior(rows, noise):
    chance = np.random.default_rng(rows)
    inputs, prior, penalty = 4 * chance.normal(size=(rows, 6)), 5 * chance.normal(size=6), np.full(6, 0.3)
    labels = inputs[:, 0] + noise * chance.normal(size=rows) > 0

    def loss(weights):
        logits = inputs @ weights
        return (np.logaddexp(0, logits) - labels * logits).sum() + penalty @ (weights - prior) ** 2 / 2

    assert _fit(inputs, labels, prior, penalty) == pytest.approx(minimize(loss, prior).x, abs=1e-3)
