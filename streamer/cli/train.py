"""`absa train`"""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from absa_model.errors import DataError, ModelError
from absa_model.example import Example
from absa_model.files import Source
from absa_model.files.examples import unify_spellings
from absa_model.fine_tuning import DEFAULT_BASE, fine_tune
from absa_model.presets import DEFAULT_PRESET, PRESETS
from absa_model.shipped import shipped_names
from absa_model.unlabelled import SAMPLE_SIZE
from streamer.cli.file_options import FileOptions, with_file_options
from streamer.cli.options import with_settings
from streamer.cli.preset_options import adjusted_preset, require_known_categories, with_preset_options
from streamer.cli.terminal import note, print_table, progress
from streamer.settings import Settings

if TYPE_CHECKING:
    from absa_model.tagger import Tagger

_FEW_EXAMPLES = 10

sample_option = click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=SAMPLE_SIZE,
    show_default=True,
    help="The most unlabelled reviews to use, drawn from the whole file.",
)


@click.command("train")
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The model's folder.")
@click.option("--name", help="The model's name in events. By default, the folder's.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default=DEFAULT_PRESET, show_default=True)
@click.option("--unlabelled", metavar="FILE", help="Raw reviews, when DATA is a categories file.")
@sample_option
@click.option("--fine-tune", "tune", is_flag=True, help="Train an encoder too. Needs the fine-tune extra.")
@click.option("--base", help=f"The Hugging Face model or folder to fine-tune. By default, {DEFAULT_BASE}.")
@with_preset_options
@with_settings("text_field", "spacy_pipeline")
@with_file_options("labels")
def command(
    settings: Settings,
    files: FileOptions,
    data: tuple[str, ...],
    out: Path,
    name: str | None,
    preset: str,
    unlabelled: str | None,
    sample: int,
    tune: bool,
    base: str | None,
    **adjustments: Any,
) -> None:
    """Make a model from the labelled files DATA, or from a categories file and --unlabelled reviews."""
    seeded = any(path.lower().endswith(".toml") for path in data)
    if seeded != (unlabelled is not None) or (seeded and len(data) > 1):
        raise click.UsageError("Give labelled files, or one categories file (.toml) with --unlabelled FILE.")
    if base and not tune:
        raise click.UsageError("--base is for --fine-tune.")
    chosen = adjusted_preset(preset, **adjustments)
    if tune and (seeded or chosen != PRESETS["accurate"]):
        raise click.UsageError("--fine-tune takes labelled files, and the accurate preset as it is.")
    _require_writable(out)
    common: dict[str, Any] = {"name": name or out.resolve().name, "pipeline": settings.spacy_pipeline}

    if unlabelled is not None:
        from absa_model.unlabelled.category_file import read_topics
        from absa_model.unlabelled.seeding import train_from_seeds

        topics, texts = read_topics(Source(data[0])), files.texts(unlabelled, settings)
        with progress() as report:
            common |= {"preset": preset, "settings": chosen, "progress": report}
            tagger = train_from_seeds(topics, texts, sample_size=sample, note=note, **common)
    else:
        from absa_model.training import train

        examples = _labelled(data, files, settings, keep_terms=tune)
        require_known_categories(chosen, examples)
        with progress() as report:
            if tune:
                tagger = fine_tune(examples, base=base or DEFAULT_BASE, progress=report, **common)
            else:
                tagger = train(examples, preset=preset, settings=chosen, progress=report, **common)
    _save(tagger, out)


def _require_writable(out: Path) -> None:
    """Find out before the training, not after it."""
    from absa_model.model import require_replaceable

    parent = (
        next(folder for folder in out.resolve().parents if folder.exists()) if out.resolve().name else out
    )
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise ModelError(f"Cannot write {out}: {parent} is not a folder that you may write in.")
    if out.resolve() == Path.cwd():
        raise ModelError("--out names the folder that you are in. Give the model one of its own.")
    require_replaceable(out)


def _labelled(
    data: Sequence[str], files: FileOptions, settings: Settings, *, keep_terms: bool
) -> list[Example]:
    examples: list[Example] = []
    for path in data:
        own = files.examples([path], settings)
        blank = sum(not example.categories for example in own)
        if blank == len(own) and own[0].terms is not None and not keep_terms:
            raise DataError(f"{path} labels terms but no categories, and only --fine-tune learns terms.")
        if 0 < blank < len(own):
            note(f"{path}: texts without a category teach that none applies: {blank:,} of {len(own):,}.")
        examples += own
    return unify_spellings(examples, note)


def _save(tagger: "Tagger", out: Path) -> None:
    try:
        tagger.save(out)
    except OSError as error:
        raise ModelError(f"Cannot write {out}: {error.strerror or error}.") from None
    counts = Counter(tagger.model.card.categories)
    print_table(
        ["category", "examples"], [[n, f"{c:,}"] for n, c in counts.most_common()], numeric=range(1, 2)
    )
    if few := [name for name, count in counts.items() if count < _FEW_EXAMPLES]:
        note(f"With under {_FEW_EXAMPLES} examples, these will often be missed: {', '.join(few)}.")
    place = shlex.quote(f"./{out}" if str(out) in shipped_names() else str(out))
    note(f'Saved {tagger.name} ({tagger.version}). Try it: absa tag --model {place} --text "..."')
