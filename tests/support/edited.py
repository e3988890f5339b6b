"""Predictions made by editing their references."""

import polars as pl

from textgauge.core.examples import Examples


def examples_of(task, prediction, reference, **columns):
    """A reference is a text, or a list of them."""
    lists = [[texts] if isinstance(texts, str) else texts for texts in reference]
    frame = {
        "prediction": pl.Series(prediction, dtype=pl.String),
        "reference": pl.Series(lists, dtype=pl.List(pl.String)),
    }
    return Examples(task, pl.DataFrame(frame | columns))


def edited(rng, words, vocabulary, edits):
    """The words after so many substitutions, deletions, insertions and moves of a phrase."""
    words = list(words)
    for _ in range(edits):
        start = rng.randint(0, len(words))
        end = start + rng.randint(0, 5)
        phrase = words[start:end] if rng.random() < 0.6 else rng.choices(vocabulary, k=end % 3)
        del words[start:end]
        target = rng.randint(0, len(words))
        words[target:target] = phrase
    return words


def edited_pairs(rng, vocabulary, size, longest=15, joiner=" "):
    """Predictions, and their references."""
    gold = [rng.choices(vocabulary, k=rng.randint(1, longest)) for _ in range(size)]
    predicted = [edited(rng, words, vocabulary, rng.randint(0, 4)) for words in gold]
    return [joiner.join(words) for words in predicted], [joiner.join(words) for words in gold]
