"""Step 3: teaches the large model, and has it fill in what the restaurant sets leave unlabelled."""

import random
from pathlib import Path

import click
import torch

from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.network import Network, by_concept, by_word
from absa_model.fine_tuning.teaching import teach
from recipes.domains import CATEGORIES, CONCEPTS
from recipes.encoder import workbench


@torch.inference_mode()
def judge(network: Network, sentences: list[list[str]]) -> list[dict[str, list[float]]]:
    """For each sentence and restaurant category: its chance, then that of each polarity."""
    judged = []
    for at in range(0, len(sentences), 256):
        logits, real = by_word(network, network.pieces, [[words] for words in sentences[at : at + 256]])
        presence, polarity = by_concept(logits, real, len(CONCEPTS))
        rows = torch.cat([presence.sigmoid()[..., None], polarity.softmax(-1)], -1).double().round(decimals=2)
        judged += [
            {name: row[CONCEPTS.index(name)] for name in CATEGORIES["restaurants"]} for row in rows.tolist()
        ]
    return judged


def balanced(lessons: list[tuple[str, str, Lesson]]) -> list[Lesson]:
    """CEBaB's edits repeat one another, and MAMS is the only source of restaurant terms."""
    rng = random.Random(0)
    kept = [lesson for source, _, lesson in lessons if source != "cebab-edit" or rng.random() < 0.7]
    return kept + [lesson for source, _, lesson in lessons if source == "mams" and rng.random() < 0.5]


@click.command(help=__doc__)
@click.argument("work", type=Path)
@click.option("--base", default=workbench.TEACHER)
@click.option("--epochs", default=2)
def main(work: Path, base: str, epochs: int) -> None:
    torch.manual_seed(0)
    network = Network(base, CONCEPTS)
    lessons = balanced(workbench.read_lessons(work, "train"))

    def report(step: int, steps: int) -> None:
        if step % 200 == 0:
            click.echo(f"teacher: step {step} of {steps}")

    teach(network, lessons, epochs=epochs, rate=2e-5, batch_words=1100, progress=report)
    torch.save(network.state_dict(), work / "teacher.pt")
    for part in ("train", "dev"):
        lessons = workbench.read_lessons(work, part)
        own = [lesson for source, _, lesson in lessons if source in workbench.RESTAURANT_SOURCES]
        workbench.write(
            work, f"judged-{part}", judge(network, [words for one in own for words in one.sentences])
        )


if __name__ == "__main__":
    main()
