"""What the models are compared with."""

import re

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from absa_model.analysis import Sentence
from absa_model.evaluation import Accuracy, Score
from absa_model.labels import Polarity
from absa_model.mentions import Stretch
from benchmarks.tasks import Task


def tfidf_svm(task: Task) -> Score:
    """A linear SVM per category on words and runs of 3 to 5 letters. The best category is always given."""
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    words = make_union(TfidfVectorizer(sublinear_tf=True), letters)
    names = MultiLabelBinarizer()
    machine = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0))
    labels = names.fit_transform([list(one.categories) for one in task.train])
    machine.fit(words.fit_transform([one.text for one in task.train]), labels)
    margins = machine.decision_function(words.transform([one.text for one in task.test]))
    given = margins == margins.max(axis=1, keepdims=True)
    if labels.sum(axis=1).max() > 1:
        given |= margins > 0
    found = names.inverse_transform(given.astype(np.int8))
    return Score.of(zip((one.categories for one in task.test), found, strict=True))


def vader(task: Task) -> Accuracy | None:
    """VADER's verdict on the whole sentence, for each of its categories, at its authors' thresholds."""
    analyser = SentimentIntensityAnalyzer()

    def verdict(text: str) -> Polarity:
        score = analyser.polarity_scores(text)["compound"]
        return "positive" if score >= 0.05 else "negative" if score <= -0.05 else "neutral"

    return Accuracy.of(
        [
            (polarity, verdict(one.text))
            for one in task.test
            for polarity in one.categories.values()
            if polarity and polarity != "mixed"
        ]
    )


def runs_of_nouns(sentence: Sentence) -> list[Stretch]:
    letters = "".join("N" if tag.startswith("NN") else "." for tag in sentence.tags)
    return [found.span() for found in re.finditer("N+", letters)]
