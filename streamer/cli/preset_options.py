"""The flags of `absa train` that adjust a preset."""

from collections.abc import Iterable, Sequence

import click
from msgspec.structs import replace

from absa_model.example import Example
from absa_model.presets import Preset, Selection, preset_named
from streamer.cli.options import Command

_OPTIONS = (
    click.option(
        "--add-family", multiple=True, help="One more feature family, such as bi-tagged. May be repeated."
    ),
    click.option("--terms", help="Where the rules look for terms: nouns, chunks or tags. Not for accurate."),
    click.option(
        "--least-count", type=click.IntRange(min=1), help="paper presets: a lemma's least count (3)."
    ),
    click.option(
        "--relevance",
        multiple=True,
        metavar="[CATEGORY=]SHARE",
        help="paper-filter, paper-hybrid: the relevance threshold, for all or one category. May be repeated.",
    ),
    click.option(
        "--redundancy",
        type=click.FloatRange(-1, 1),
        help="The same two: the highest mean correlation (0.85).",
    ),
)


def with_preset_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        option(command)
    return command


def adjusted_preset(
    name: str,
    add_family: Sequence[str],
    terms: str | None,
    least_count: int | None,
    relevance: Sequence[str],
    redundancy: float | None,
) -> Preset:
    from absa_model.features import FAMILIES
    from absa_model.rules import EXTRACTORS

    preset = preset_named(name)
    _require(set(add_family) <= set(FAMILIES), f"--add-family takes one of: {', '.join(FAMILIES)}.")
    _require(terms in (None, *EXTRACTORS), f"--terms takes one of: {', '.join(EXTRACTORS)}.")
    _require(not (terms and preset.semantic), f"--terms is for presets with rules; {name} has an encoder.")
    families = tuple(dict.fromkeys([*preset.families, *add_family]))
    preset = replace(preset, families=families, terms=terms or preset.terms)
    if least_count is None and not relevance and redundancy is None:
        return preset
    return replace(preset, selection=_selection(preset, least_count, relevance, redundancy))


def _selection(
    preset: Preset, least_count: int | None, relevance: Sequence[str], redundancy: float | None
) -> Selection:
    usual = preset.selection
    if usual is None or "content" not in preset.families:
        raise click.UsageError("Thresholds are for the presets paper-lemma, paper-filter and paper-hybrid.")
    _require(usual.filtered or not (relevance or redundancy is not None), "paper-lemma has no filters.")
    share = click.FloatRange(0, 1)
    thresholds = {name: share(value) for name, _, value in (given.rpartition("=") for given in relevance)}
    return replace(
        usual,
        least_count=least_count or usual.least_count,
        relevance=thresholds,
        redundancy=usual.redundancy if redundancy is None else redundancy,
    )


def require_known_categories(preset: Preset, examples: Iterable[Example]) -> None:
    known = {name for example in examples for name in example.categories}
    unknown = set(preset.selection.relevance if preset.selection else ()) - known - {""}
    _require(not unknown, f"--relevance names {', '.join(sorted(unknown))}, which no example has.")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise click.UsageError(message)
