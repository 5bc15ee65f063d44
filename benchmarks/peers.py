"""Runs one peer in the peers' own environment, for `speed.py`. Prints its CPU seconds and any answers."""

import json
import sys
import time
from pathlib import Path

SETFIT_BASE = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_STEPS = 30


def spacy_parse(job):
    import spacy

    nlp = spacy.load(job["pipeline"], exclude=["ner"])
    return lambda texts: sum(1 for _ in nlp.pipe(texts))


def bert_pass(_):
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "google-bert/bert-base-uncased"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def run(sentences):
        ordered = sorted(sentences, key=len)
        for at in range(0, len(ordered), 16):
            model(**tokenizer(ordered[at : at + 16], padding=True, truncation=True, return_tensors="pt"))

    return run


def setfit_absa(job):
    """Trained the first time, on a few hundred sentences as its authors intend."""
    from datasets import Dataset
    from setfit import AbsaModel, AbsaTrainer, TrainingArguments

    home = Path(job["work"])
    folders = [str(home / "setfit-aspect"), str(home / "setfit-polarity")]
    if not Path(folders[1]).exists():
        model = AbsaModel.from_pretrained(SETFIT_BASE, spacy_model=job["pipeline"])
        arguments = TrainingArguments(
            output_dir=str(home / "setfit"), max_steps=SETFIT_STEPS, save_strategy="no", report_to="none"
        )
        AbsaTrainer(model, args=arguments, train_dataset=Dataset.from_list(job["train"])).train()
        model.save_pretrained(*folders)
    return AbsaModel.from_pretrained(*folders, spacy_model=job["pipeline"]).predict


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_bytes())
    run = {"spacy": spacy_parse, "bert": bert_pass, "setfit": setfit_absa}[job["peer"]](job)
    run(job["warm_up"])
    start = time.process_time()
    run(job["timed"])
    seconds = time.process_time() - start
    print("\n" + json.dumps({"seconds": seconds, "answers": run(job["test"]) if "test" in job else None}))
