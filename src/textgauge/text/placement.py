"""Where the tokens under a sentence's tags stand in its text."""

import re
from collections.abc import Sequence

Places = list[tuple[int, int]]

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def locate_tokens(tokens: Sequence[str], text: str) -> Places | None:
    """Each token's ``[start, end)``, or None unless they spell the text, give or take spaces."""
    places, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(token)
        places.append((start, end))
    return None if text[end:].strip() else places


def lay_out(tokens: Sequence[str], text: str | None = None) -> tuple[str, Places]:
    """A text with each token's place: `text` if the tokens spell it, else one made of them."""
    if text and (places := locate_tokens(tokens, text)):
        return text, places
    unspaced = sum(bool(_UNSPACED.search(token)) for token in tokens)
    by_character = unspaced and all(len(token) == 1 for token in tokens)
    gap = "" if by_character or 2 * unspaced > len(tokens) else " "
    places, start = [], 0
    for token in tokens:
        places.append((start, start + len(token)))
        start += len(token) + len(gap)
    return gap.join(tokens), places


def tokens_of(text: str, count: int) -> list[str] | None:
    """The text as `count` tokens, if its words or its characters are that many."""
    words = text.split()
    return next((c for c in (words, list(text), list("".join(words))) if len(c) == count), None)
