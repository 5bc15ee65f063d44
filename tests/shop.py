"""An endless supply of made-up, model-labelled reviews of a gadget shop, for tests of learning."""

import random

from msgspec.structs import replace

from absa_model.example import Example

NOUNS = {
    "battery": ["battery", "charger", "adapter", "cable"],
    "camera": ["camera", "lens", "photo", "flash"],
    "screen": ["screen", "display", "panel", "brightness"],
}
MORE_NOUNS = {"battery": ["dynamo", "socket"], "camera": ["tripod", "shutter"], "screen": ["bezel", "pixel"]}
DELIVERY = {"delivery": ["courier", "parcel", "shipping"]}
_OPINIONS = {"positive": ["great", "excellent", "lovely", "good"], "negative": ["terrible", "bad", "awful"]}
_FRAMES = ["The {0} is {1}", "It has a {1} {0}", "I think the {0} was really {1}", "We found the {0} {1}"]
_ENDINGS = ["for the money", "after a week", "at first", "on the whole", "so far", "in my view", "today"]


def examples(count, nouns=NOUNS, seed=0, weights=None):
    """Each has one category, and an id that no other seed gives."""
    chance = random.Random(seed)
    made = []
    for number in range(count):
        (category,), polarity = chance.choices(list(nouns), weights), chance.choice(list(_OPINIONS))
        opening = chance.choice(_FRAMES).format(
            chance.choice(nouns[category]), chance.choice(_OPINIONS[polarity])
        )
        made.append(
            Example(f"{opening} {chance.choice(_ENDINGS)}.", {category: polarity}, id=f"{seed}-{number}")
        )
    return made


def shuffled(originals, seed=0):
    labels = [one.categories for one in originals]
    random.Random(seed).shuffle(labels)
    return [replace(one, categories=categories) for one, categories in zip(originals, labels, strict=True)]
