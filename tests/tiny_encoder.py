"""A BERT small enough to make in a moment, so that no test downloads an encoder."""

import atexit
import functools
import shutil
import string
import tempfile

from medkeys.text.splitting import split_words
from tests import invented


@functools.cache
def tiny_encoder():
    """The name of its folder. Its weights are random, and the same in every process."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    texts = (f"{record.title} {record.abstract}".lower() for record in invented.records(200))
    words = {word for text in texts for word in split_words(text) if word.isalpha()}
    characters = string.ascii_lowercase + string.digits
    pieces = sorted({*words, *characters, *string.punctuation, *(f"##{each}" for each in characters)})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=256,
    )
    folder = tempfile.mkdtemp(prefix="tiny-encoder-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder
