"""Edit distances between the two sides of each pair of tokenised texts."""

import sys
from itertools import pairwise
from typing import Literal

import numpy as np

from textgauge.core.arrays import Ints
from textgauge.text.tokens import Tokens

Distance = Literal["levenshtein", "indel"]


def edit_distances(tokens: Tokens, distance: Distance = "levenshtein") -> Ints:
    """Each pair's fewest edits. Under ``indel`` a substitution is two of them."""
    from rapidfuzz.distance import Indel, Levenshtein
    from rapidfuzz.process import cpdist

    # RapidFuzz is fastest on strings, so each id becomes a character. An id too high for that is
    # in no prediction, since their tokens are numbered first and their length is limited.
    points = np.minimum(tokens.ids, sys.maxunicode).astype("<u4", copy=False)
    spelt = points.tobytes().decode("utf-32-le", "surrogatepass")
    texts = np.array([spelt[a:b] for a, b in pairwise(tokens.offsets.tolist())], dtype=object)
    return cpdist(
        texts[tokens.predictions].tolist(),
        texts[tokens.references].tolist(),
        scorer=Levenshtein.distance if distance == "levenshtein" else Indel.distance,
        dtype=np.int64,
    )
