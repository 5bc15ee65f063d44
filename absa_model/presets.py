"""The named configurations of the one pipeline."""

from msgspec import Struct

from absa_model.errors import ModelError


class Selection(Struct, frozen=True):
    """How the `paper-` presets choose lemmas inside each category."""

    least_count: int = 3
    filtered: bool = False  # By relevance, then by redundancy.
    relevance: dict[str, float] = {}  # By category, or "" for all. Else its share of all counts.
    redundancy: float = 0.85


class Preset(Struct, frozen=True):
    families: tuple[str, ...]  # Counted features, from `features.FAMILIES`.
    semantic: bool = False  # The encoder gives vectors, terms, opinions and polarity, not the rules.
    terms: str = "nouns"  # Where the rules look for terms, from `rules.EXTRACTORS`.
    # With either of these, a published method gives each text one category. See `absa_model.published`.
    selection: Selection | None = None
    dense: bool = False
    least_penalty: float = 0.0  # On the calibration's weights, for a model that has few examples to fit them.

    @property
    def deciding_families(self) -> tuple[str, ...]:
        """Those of a published method. It keeps "lemma" only to share terms among categories."""
        return tuple(family for family in self.families if family != "lemma")


DEFAULT_PRESET = "accurate"
PRESETS = {
    "accurate": Preset(("lemma", "dependency"), semantic=True),
    "fast": Preset(("lemma", "dependency", "word-class")),
    "paper-lemma": Preset(("lemma", "content"), selection=Selection()),
    "paper-filter": Preset(("lemma", "content"), selection=Selection(filtered=True)),
    "paper-all-deps": Preset(("lemma", "all-pairs"), selection=Selection()),
    "paper-selected-deps": Preset(("lemma", "selected-pairs"), selection=Selection()),
    "paper-hybrid": Preset(("lemma", "content", "selected-pairs"), selection=Selection(filtered=True)),
    "dense": Preset(("lemma", "terms"), dense=True),
}


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise ModelError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name]
