"""Turns a review as it arrived into clean sentences, and maps offsets back again."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator

# Bounds the cost of one sentence in the tokenizer, the parser and the encoder's attention.
MAX_SENTENCE_CHARACTERS = 400

_LIKED = "👍👌❤♥😍😋😊☺🙂😀😃😄😁🥰😘🤩💯👏💕💖💗💓✅"
_DISLIKED = "👎😡😠🤬🤮🤢😞😔☹🙁😒😤😢😭😖😣😫😩💔💩❌"
# Pictographs, joiners, control characters and the lone surrogates that no library will encode.
_SYMBOLS = (
    "\x00-\x08\x0e-\x1f\x7f-\x9f\u200b-\u200f\u2022\u2190-\u2bff\ud800-\uf8ff\ufe00-\ufe0f\ufeff\ufffd"
    "\U0001f000-\U0010ffff"
)
_NOISE = re.compile(
    rf"""(?=[\s&<(h.!?,*_=~#\-{_SYMBOLS}])(?!\ [a-zA-Z])(?:
      (?P<entity>&(?:amp;)?\#?\w{{2,8}};)
    | (?P<gap>(?:[\s*{_SYMBOLS}]|https?://\S+
        |(?i:</?(?:br|p|div|li|ul|ol|b|i|u|a|em|strong|span|font|img|h\d)(?:[\ /][^<>]{{0,300}})?>))+)
    | (?P<dash>(?<=[a-zA-Z])-(?=\ |\d+(?:\.\d)?/)|(?<![^\s:])-(?=[a-zA-Z]))  # "Food- good", "-good"
    | (?P<bracket>(?<=[a-zA-Z])\((?=\w\w))
    | (?P<marks>[.!?,]{{2,}}|[-_=~\#]{{3,}})
    )""",
    re.VERBOSE,
)
# Only for the rare text that stores an accent apart from its letter, since it tries every letter.
_NOISE_OR_ACCENT = re.compile(r"(?P<accent>\w[\u0300-\u036f]{1,4})|" + _NOISE.pattern, re.VERBOSE)
_LINE_END = re.compile(r"[\n\r\u2022\u2028]|<(?:br|/?p\b|/?div|/?li|/h\d)", re.IGNORECASE)
_PLAIN_QUOTES = str.maketrans("‘’`´“”", "''''\"\"")
_BOUNDARY = re.compile(
    r"""\n
    | [.!?](?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b[SsFf]t\.)(?<!\b[RrVv]s\.)(?<!\b[Pp]rof\.)
        (?<!\b[a-zA-Z]\.[a-zA-Z]\.)(?<!\ [A-Z]\.)
        (?:["')]*(?=\ )|(?<!\b[a-zA-Z]\.)(?=[a-zA-Z])(?!com\b|org\b)|(?<=[a-z]{2}.)(?=\d))
    | (?<![A-Za-z])[a-z]{2,}(?=[A-Z][a-z']|I\ )    # "poor batteryPoor camera"
    | [a-z](?=(?:The|This|Very|It|Not|Don)\b)     # "SuperbThe phone"
    """,
    re.VERBOSE,
)
_WORDY = re.compile(r"[^\W_]")


class CleanText:
    """A review without markup, entities, symbols and repeated marks."""

    __slots__ = ("_ends", "_shifts", "original", "text")

    def __init__(self, original: str) -> None:
        self.original = original
        # From each clean offset in `_ends` on, the original is ahead by the matching shift.
        self._ends = [0]
        self._shifts = [0]
        noise = _NOISE if unicodedata.is_normalized("NFC", original) else _NOISE_OR_ACCENT
        self.text = noise.sub(self._replace, original)
        if "`" in self.text or not self.text.isascii():
            self.text = self.text.translate(_PLAIN_QUOTES)

    def _replace(self, match: re.Match[str]) -> str:
        found = match.group()
        if match.lastgroup == "entity":
            clean = re.sub(rf"[\s{_SYMBOLS}]", " ", html.unescape(html.unescape(found)))
        elif match.lastgroup == "accent":
            clean = unicodedata.normalize("NFC", found)
        elif match.lastgroup == "dash":
            clean = ":" if self.original[match.start() - 1 : match.start()].isalpha() else ""
        elif match.lastgroup == "bracket":
            clean = " ("
        elif match.lastgroup == "marks":
            clean = found[0] if found[0] in ".!?," else "\n"
        else:
            clean = "\n" if _LINE_END.search(found) else " "
            if not found.isascii() and self.original[match.start() - 1 : match.start()].isalpha():
                clean = _emoji_as_word(found) + clean
        if len(clean) != len(found):
            shift = self._shifts[-1] + len(found) - len(clean)
            self._ends.append(match.end() - shift)
            self._shifts.append(shift)
        return clean

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Give the place in the original of a stretch of the clean text."""
        ends, shifts = self._ends, self._shifts
        if len(ends) == 1:
            return start, end
        return self._original_offset(start, 1, ends, shifts), self._original_offset(end, 0, ends, shifts)

    @staticmethod
    def _original_offset(offset: int, width: int, ends: list[int], shifts: list[int]) -> int:
        at = bisect_right(ends, offset)
        if at == len(ends):
            return offset + shifts[-1]
        # A replacement that is longer than what it replaced must not reach past that.
        return min(offset + shifts[at - 1], ends[at] + shifts[at] - width)

    def sentences(self) -> Iterator[tuple[int, str]]:
        """Yield the start in the clean text and the words of each sentence."""
        start = 0
        for end in [*(match.end() for match in _BOUNDARY.finditer(self.text)), len(self.text)]:
            while start < end:
                stop = end if end - start <= MAX_SENTENCE_CHARACTERS else self._pause(start)
                piece = self.text[start:stop]
                if _WORDY.search(piece):
                    yield stop - len(piece.lstrip()), _calm(piece.strip())
                start = stop

    def _pause(self, start: int) -> int:
        """Find where an overlong sentence is best divided."""
        limit = start + MAX_SENTENCE_CHARACTERS
        for mark in ("; ", ", ", " but ", " and ", " "):
            if (at := self.text.rfind(mark, start + MAX_SENTENCE_CHARACTERS // 2, limit)) > 0:
                return at + 1
        return limit


def _emoji_as_word(gap: str) -> str:
    """Keep the verdict of "Food 👍"."""
    for symbol in gap[:4]:
        if symbol in _LIKED:
            return " good"
        if symbol in _DISLIKED:
            return " bad"
    return ""


def _calm(sentence: str) -> str:
    """Lower a sentence written in capitals, which parsers take for a string of names."""
    if sentence.isupper() and len(lower := sentence.lower()) == len(sentence):
        return lower
    return sentence
