"""Tiny language models with random weights. Importing this skips a test file without torch."""

import random

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
# Threads gain nothing on tiny models, and on a busy machine they wait for each other.
torch.set_num_threads(1)

DISTILBERT = "distilbert/distilbert-base-uncased"
DISTILGPT2 = "distilbert/distilgpt2"
WORDS = "the a train left station on time rain fell bridge old over river we had soup".split()  # noqa: SIM905
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
POSITIONS = 32


def tiny_tokenizer(more=()):
    pieces = [*SPECIAL, *WORDS, "##s", "##ing", *more]
    vocabulary = {piece: at for at, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocab=vocabulary, model_max_length=POSITIONS)


def tiny_model(kind, head="AutoModel", seed=0, **options):
    sizes = {
        "vocab_size": 40,
        "hidden_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "intermediate_size": 24,
        "max_position_embeddings": POSITIONS,
        "initializer_range": 0.3,
        "pad_token_id": 0,
        "bos_token_id": 2,
        "eos_token_id": 3,
    }
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **sizes | options)
    return getattr(transformers, head).from_config(config).eval()


def sentences(count, seed=0, longest=12):
    choose = random.Random(seed)
    words = [*WORDS, "trains", "raining"]
    return [" ".join(choose.choices(words, k=choose.randint(1, longest))) for _ in range(count)]
