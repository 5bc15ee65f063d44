"""Made-up, model-labelled reviews of a domain that is quick to train on."""

from itertools import product

from absa_model.example import Example

NOUNS = {
    "battery": ["battery", "battery life", "charger"],
    "camera": ["camera", "lens", "photo"],
    "delivery": ["delivery", "courier", "parcel"],
}
OPINIONS = {"great": "positive", "excellent": "positive", "terrible": "negative", "bad": "negative"}
FRAMES = ["The {0} is {1}.", "It has a {1} {0}.", "I think the {0} was really {1}."]


def examples():
    return [
        Example(frame.format(noun, opinion), {category: polarity})
        for category, nouns in NOUNS.items()
        for noun, (opinion, polarity), frame in product(nouns, OPINIONS.items(), FRAMES)
    ]


def as_csv():
    rows = (
        f"{one.text},{name},{polarity}\n" for one in examples() for name, polarity in one.categories.items()
    )
    return "Review,Aspect,Sentiment\n" + "".join(rows)
