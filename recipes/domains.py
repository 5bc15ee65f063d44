"""The categories of each shipped model, and how the public labels map onto them."""

import re

from recipes.corpora import Quad

# Domains that share a name share what the encoder learns about it. Groceries teach it and are not shipped.
CATEGORIES = {
    "restaurants": ["food", "service", "price", "ambience", "miscellaneous"],
    "hotels": ["rooms", "cleanliness", "service", "location", "food", "facilities", "price", "miscellaneous"],
    "phones": [
        *["battery", "camera", "display", "performance", "software", "sound", "network", "hardware"],
        *["price", "seller", "miscellaneous"],
    ],
    "courses": ["content", "instructor", "assignments", "videos", "platform", "miscellaneous"],
    "groceries": ["food", "price", "seller", "miscellaneous"],
}
CONCEPTS = sorted({name for names in CATEGORIES.values() for name in names})

# The first pattern that matches "entity attribute | target | opinion" gives the category.
_ROAST = {
    "hotels": [
        (r"\w+ prices", "price"),
        (r"\w+ cleanliness", "cleanliness"),
        (r"room", "rooms"),
        (r"food", "food"),
        (r"facilities|hotel design", "facilities"),
        (r"location|.*\| location \|", "location"),
        (r"service", "service"),
    ],
    "phones": [
        (r"\w+ price", "price"),
        (r"battery", "battery"),
        (r"camera", "camera"),
        (r"display", "display"),
        (r"(hardware|phone).*\b(sound|speakers?|audio|volume|mic|microphone|dolby)\b", "sound"),
        (r"phone connectivity|(hardware|phone).*\b(network|signal|wi-?fi|bluetooth)\b", "network"),
        (r"cpu|memory|storage|phone operation", "performance"),
        (r"os |software", "software"),
        (r"hardware|phone design|phone quality", "hardware"),
        (r"platform|shipping|company.*\b(service|support|care)\b", "seller"),
    ],
    "courses": [
        (r"assignments|grades", "assignments"),
        (r"faculty", "instructor"),
        (r"presentation", "videos"),
        (r"platform", "platform"),
        (r"material|course (comprehensiveness|quality|relatability|workload)", "content"),
    ],
    "groceries": [
        (r"\w+ prices", "price"),
        (r"amazon|shipment", "seller"),
        (r"food (quality|style)|food general \| (?!product|item|stuff)\w", "food"),
    ],
}


def roast_category(domain: str, quad: Quad) -> str:
    label = f"{quad.category} | {quad.target} | {quad.opinion}".lower()
    return next((name for pattern, name in _ROAST[domain] if re.match(pattern, label)), "miscellaneous")
