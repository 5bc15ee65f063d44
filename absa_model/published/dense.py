"""Method B's categories: the words of the terms, as a bag, feed 512 ReLU units and a softmax."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from absa_model.errors import DataError
from absa_model.features import Keys, family_number, family_numbers, find, is_marker
from absa_model.observation import Observation, all_keys, truth
from absa_model.presets import Preset
from absa_model.progress import Progress
from absa_model.published.decider import Decider, with_zero_row

_UNITS = 512
_EPOCHS = 6
_MOST_WORDS = 3000


def dense_decider(
    preset: Preset,
    categories: Sequence[str],
    observations: Sequence[Observation],
    progress: Progress | None,
) -> Decider:
    from scipy.sparse import csr_matrix
    from sklearn.neural_network import MLPClassifier

    keys, owners = all_keys(observations)
    vocabulary = _vocabulary(keys, preset)
    if len(categories) < 2 or not len(vocabulary):
        raise DataError("The dense preset needs two categories or more, and texts with described nouns.")
    places = find(vocabulary, keys)
    known = places < len(vocabulary)
    shape = len(observations), len(vocabulary)
    bags = csr_matrix((np.ones(known.sum(), np.float32), (owners[known], places[known])), shape)
    texts, labels = np.nonzero(truth(observations, categories))  # A text once under each of its categories.

    network = MLPClassifier((_UNITS,), batch_size=min(64, len(texts)), random_state=np.random.RandomState(0))
    with threadpool_limits(1):
        # A small set takes more passes, to make as many steps.
        for epoch in range(epochs := max(_EPOCHS, 12_000 // max(len(texts), 64))):
            network.partial_fit(bags[texts], labels, classes=range(len(categories)))
            if progress:
                progress("Training the dense layer", epoch + 1, epochs)
    output = np.vstack([network.coefs_[1], network.intercepts_[1]])
    if len(categories) == 2:  # scikit-learn then has a single logistic output.
        output = np.hstack([np.zeros_like(output), output])
    return Decider(vocabulary, with_zero_row(network.coefs_[0]), network.intercepts_[0], output)


def _vocabulary(keys: Keys, preset: Preset) -> Keys:
    deciding = np.isin(family_numbers(keys), [family_number(family) for family in preset.deciding_families])
    words, counts = np.unique(keys[deciding & ~is_marker(keys)], return_counts=True)
    return np.sort(words[np.argsort(-counts, kind="stable")[:_MOST_WORDS]])
