"""The XML of SemEval 2014 Task 4, 2015 Task 12 and 2016 Task 5, read into the labelled-example shape."""

import io
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from absa_model.errors import DataError
from absa_model.files.source import Record, Source

_ROOTS = ("sentences", "Reviews")


def semeval_records(data: io.BufferedReader, source: Source) -> Iterator[Record]:
    number = 0
    for element in _children_of_root(data, source):
        for fields in _texts(element):
            number += 1
            yield Record(fields, f"{source}, text {number}")


def _children_of_root(data: io.BufferedReader, source: Source) -> Iterator[Element]:
    open_elements: list[Element] = []
    try:
        for event, element in ElementTree.iterparse(data, ("start", "end")):
            if event == "end":
                open_elements.pop()
                if len(open_elements) == 1:
                    yield element
                    open_elements[0].clear()
            elif open_elements or element.tag in _ROOTS:
                open_elements.append(element)
            else:
                raise DataError(
                    f"{source} starts with <{element.tag}>, not SemEval's <sentences> or <Reviews>"
                )
    except (ElementTree.ParseError, LookupError) as error:
        raise DataError(f"{source} is not valid XML: {error}") from None


def _texts(element: Element) -> Iterator[dict[str, Any]]:
    sentences = list(element.iter("sentence"))
    if element.tag == "Review" and element.find("Opinions") is not None:  # Labelled as a whole review.
        yield _fields(element.get("rid"), " ".join(map(_text, sentences)), element.findall("Opinions/*"))
        return
    for sentence in sentences:
        if sentence.get("OutOfScope", "").upper() != "TRUE":
            yield _fields(sentence.get("id"), _text(sentence), sentence.findall("*/*"))


def _text(sentence: Element) -> str:
    return sentence.findtext("text") or ""


def _fields(identifier: str | None, text: str, labels: list[Element]) -> dict[str, Any]:
    categories = [
        {"name": label.get("category"), "polarity": label.get("polarity")}
        for label in labels
        if label.get("category")
    ]
    fields = {"id": identifier, "text": text, "categories": categories}
    aspects = [
        {"term": {"text": term, "start": label.get("from")}, "polarity": label.get("polarity")}
        for label in labels
        if (term := label.get("term") or label.get("target", "NULL")) != "NULL"
    ]
    return fields | {"aspects": aspects} if aspects else fields
