"""Step 2: rewords the training sentences with a masked language model, so that the student meets far more text."""

import random
import re
from pathlib import Path

import click
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from absa_model.fine_tuning.network import DEVICE, by_word, word_pieces
from recipes.encoder import workbench

_JOINTS = [["but"], [",", "but"], ["and"], [","], [], [",", "and"], [",", "though"]]
_MARKS = {".", ",", "!", "?", ";"}


class Guesser(torch.nn.Module):
    """Draws a likely whole word for each masked one."""

    def __init__(self, base: str) -> None:
        super().__init__()
        self.model = AutoModelForMaskedLM.from_pretrained(base, dtype=torch.float32).to(DEVICE).eval()
        tokenizer = AutoTokenizer.from_pretrained(base)
        self.mask = tokenizer.mask_token
        self.pieces = word_pieces(base, [])
        spell = self.pieces.spell
        self.pieces.spell = lambda word: [tokenizer.mask_token_id] if word == self.mask else spell(word)
        names = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
        self.words = [name[1:].lower() for name in names]
        self.banned = torch.tensor([not re.fullmatch("Ġ[A-Za-z]+", name) for name in names], device=DEVICE)

    def forward(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model.base_model(input_ids=pieces, attention_mask=mask)[0]

    @torch.inference_mode()
    def reword(self, sentences: list[list[str]], rng: random.Random) -> None:
        places = [
            (row, at)
            for row, words in enumerate(sentences)
            for at, word in enumerate(words)
            if word.isalpha() and rng.random() < (0.22 if len(word) > 3 else 0.06)
        ]
        for row, at in places:
            sentences[row][at] = self.mask
        if places:
            hidden, _ = by_word(self, self.pieces, [[words] for words in sentences])
            logits = self.model.lm_head(hidden[tuple(torch.tensor(places).T)]).masked_fill(self.banned, -1e4)
            drawn = torch.multinomial((logits / 1.15).softmax(-1), 1)[:, 0].tolist()
            for (row, at), word in zip(places, drawn, strict=True):
                sentences[row][at] = self.words[word]


def rearrange(pool: list[list[str]], rng: random.Random) -> list[str]:
    """A sentence as it is, a part of one, or two joined; sometimes without its marks or with a slip."""
    words = rng.choice(pool)
    kind = rng.random()
    if kind < 0.25 and len(words) > 8:
        edges = [-1, *(at for at, word in enumerate(words) if word in (",", "and", "but")), len(words)]
        first, last = sorted(rng.sample(edges, 2))
        words = words[first + 1 : last] or words
    elif kind < 0.5 and len(words) < 16:
        other = min(rng.sample(pool, 2), key=len)
        words = [word for word in words if word not in ".!?"] + rng.choice(_JOINTS) + other
    if rng.random() < 0.2:
        words = [word for word in words if word not in _MARKS] or words
    words = words[:60]
    if rng.random() < 0.08 and len(word := words[at := rng.randrange(len(words))]) > 4:
        cut = rng.randrange(1, len(word))
        words[at] = word[:cut] + word[cut + 1 :]
    return words


@click.command(help=__doc__)
@click.argument("work", type=Path)
@click.option("--count", default=1_300_000)
@click.option("--base", default=workbench.TEACHER)
def main(work: Path, count: int, base: str) -> None:
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.manual_seed(0)
    rng = random.Random(0)
    pools: dict[str, list[list[str]]] = {}
    for source, _, lesson in workbench.read_lessons(work, "train"):
        pools.setdefault(source.removesuffix("-edit"), []).extend(lesson.sentences)
    shares = {
        "mams": 26,
        "cebab": 22,
        "synthetic": 7,
        "hotels": 13,
        "phones": 14,
        "courses": 9,
        "groceries": 9,
    }
    sources = rng.choices(list(shares), list(shares.values()), k=count)
    sentences = sorted((rearrange(pools[source], rng) for source in sources), key=len)
    guesser = Guesser(base)
    for at in range(0, count, 1024):
        batch = sentences[at : at + 1024]
        guesser.reword(batch, rng)
        guesser.reword(batch[::2], rng)  # Half stray further.
    workbench.write(work, "variations", sorted({" ".join(words) for words in sentences}))


if __name__ == "__main__":
    main()
