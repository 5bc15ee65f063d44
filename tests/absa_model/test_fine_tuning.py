import pytest

from absa_model import Example, Tagger, shipped
from absa_model.errors import ModelError
from absa_model.example import Term
from absa_model.fine_tuning import fine_tune
from absa_model.fitting import Knowledge
from tests import gadgets

pytestmark = pytest.mark.heavy


def tiny_base(folder):
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast, set_seed

    set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(**sizes)).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_file=str(shipped.ENCODER / "tokenizer.json")).save_pretrained(folder)
    return str(folder)


def test_a_fine_tuned_model_follows_its_term_labels_and_opens_from_its_folder(tmp_path):
    # Labelling the opinion as the term is a convention that no pretrained part could supply.
    examples = [
        Example(one.text, one.categories, [Term(at, at + len(word), polarity)])
        for one in gadgets.examples() * 12
        for word, polarity in gadgets.OPINIONS.items()
        if (at := one.text.find(word)) >= 0
    ]
    stages = set()
    base = tiny_base(tmp_path / "base")
    fine_tune(examples, base=base, progress=lambda stage, *_: stages.add(stage)).save(tmp_path / "model")

    tagger = Tagger.load(tmp_path / "model")
    labels = tagger.tag("The lens is terrible.")
    assert [(one.name, one.polarity) for one in labels.categories] == [("camera", "negative")]
    assert [one.term.text for one in labels.aspects if one.term] == ["terrible"]
    assert "Fine-tuning the encoder" in stages
    # A learner starts from the folder alone, and must calibrate as training did.
    assert tagger.model.refit(Knowledge()).matrix.version == tagger.version


def test_a_missing_base_is_one_clear_error(tmp_path):
    with pytest.raises(ModelError, match="Cannot load the base model"):
        fine_tune(gadgets.examples(), base=str(tmp_path))
