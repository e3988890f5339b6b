"""What is known of public models by their names."""

import re
from pathlib import PurePath

# The hub once had these without an owner, and papers still name them so.
_OWNERS = {
    r"bert-(base|large)-(uncased|cased|chinese|multilingual-(un)?cased)": "google-bert",
    r"distil(bert-base-(multilingual-)?(un)?cased|roberta-base|gpt2)": "distilbert",
    r"(xlm-)?roberta-(base|large)|roberta-large-mnli": "FacebookAI",
    r"gpt2(-medium|-large|-xl)?": "openai-community",
    r"t5-(small|base|large)": "google-t5",
    r"albert-(base|x{0,2}large)-v[12]": "albert",
}

# The layers that BERTScore's authors found to agree best with people on WMT16.
_STANDARD_LAYERS = {
    "albert-base-v2": 9,
    "albert-large-v2": 14,
    "albert-xlarge-v2": 13,
    "albert-xxlarge-v2": 8,
    "bart-base": 6,
    "bart-large": 10,
    "bart-large-cnn": 10,
    "bart-large-mnli": 11,
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "deberta-base": 9,
    "deberta-base-mnli": 9,
    "deberta-large": 16,
    "deberta-large-mnli": 18,
    "deberta-v2-xlarge-mnli": 17,
    "deberta-v2-xxlarge-mnli": 22,
    "deberta-v3-base": 9,
    "deberta-v3-large": 12,
    "deberta-v3-small": 4,
    "deberta-xlarge": 18,
    "deberta-xlarge-mnli": 40,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "electra-base-discriminator": 9,
    "electra-large-discriminator": 14,
    "electra-small-discriminator": 11,
    "longformer-base-4096": 7,
    "longformer-large-4096": 14,
    "mdeberta-v3-base": 10,
    "mpnet-base": 8,
    "mt5-base": 11,
    "mt5-large": 19,
    "mt5-small": 8,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "scibert_scivocab_cased": 9,
    "scibert_scivocab_uncased": 8,
    "t5-base": 11,
    "t5-large": 23,
    "t5-small": 6,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}


def full_name(name: str) -> str:
    """A hub name with its owner, so that both spellings share a download and a signature."""
    owners = (owner for pattern, owner in _OWNERS.items() if re.fullmatch(pattern, name))
    return "/".join([*owners, name])


def standard_layer(name: str) -> int | None:
    """BERTScore's layer for a hub name, or for a folder that is named after its model."""
    return _STANDARD_LAYERS.get(PurePath(name).name.lower())
