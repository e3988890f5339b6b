"""Which label was taken for which, kept sparse however many labels there are."""

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.core.tally import Entries, Tally


def confusion_tally(
    size: int, labels: pl.Series, reference: Ints, prediction: Ints, row: Ints | None = None
) -> Tally:
    """Counts ``pairs`` of positions among `labels`, where -1 is no label.

    Pair i belongs to example ``row[i]``, or else to example i.
    """
    names = np.array([None, *labels.to_list()])
    width = len(names)
    cells = reference.astype(np.int64) * width + prediction + (width + 1)
    if width**2 <= len(cells):
        is_filled = np.bincount(cells) > 0
        filled, key = np.flatnonzero(is_filled), (np.cumsum(is_filled) - 1)[cells]
    else:
        filled, key = np.unique(cells, return_inverse=True)
    sides = zip(("reference", "prediction"), np.divmod(filled, width), strict=True)
    keys = pl.DataFrame([pl.Series(side, names[at].tolist(), pl.String) for side, at in sides])
    return Tally(size, {"pairs": Entries(key, row)}, keys)
