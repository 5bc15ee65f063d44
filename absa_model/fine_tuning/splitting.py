"""Splits a text into the very words that the encoder will meet when tagging."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from absa_model.analyser import Analyser, batches
from absa_model.fine_tuning.lesson import Mark
from absa_model.mentions import Mention


@dataclass
class Split:
    sentences: list[list[str]]
    places: list[tuple[int, int]]  # Of each word, in the original text.
    mentions: list[
        tuple[int, Mention]
    ]  # What the analyser's reader finds, with the words before its sentence.

    def mark(self, start: int, end: int, polarity: str | None, concepts: list[str]) -> list[Mark]:
        """The words that these characters touch, as a list of one mark or of none."""
        inside = [at for at, (first, last) in enumerate(self.places) if first < end and last > start]
        return [Mark(inside[0], inside[-1] + 1, polarity, concepts)] if inside else []


def split(analyser: Analyser, texts: Iterable[str]) -> Iterator[Split]:
    for batch in batches(texts, str):
        for review in analyser.analyse(batch, any_language=True):
            places = [
                review.clean.locate(offset + start, offset + start + length)
                for offset, sentence in zip(review.starts, review.sentences, strict=True)
                for start, length in zip(sentence.starts, sentence.lengths, strict=True)
            ]
            mentions = []
            before = 0
            for sentence in review.sentences:
                level = [0.0] * len(sentence.words)
                found = analyser.reader.mentions(sentence, level) or [
                    analyser.reader.implicit(sentence, level)
                ]
                found += [one.afterthought for one in found if one.afterthought]
                mentions += [(before, mention) for mention in found]
                before += len(level)
            yield Split([sentence.words for sentence in review.sentences], places, mentions)
