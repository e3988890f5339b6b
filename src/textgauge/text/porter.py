"""Porter's stemmer (1980), with the departures of NLTK's, which rouge-score uses."""

from collections.abc import Mapping
from functools import lru_cache

SHORTEST_STEMMED = 4

_IRREGULAR = {
    **{word: word for word in ("news", "howe", "proceed", "exceed", "succeed")},
    **{word + s: word for word in ("inning", "outing", "canning") for s in ("", "s")},
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
}
_DOUBLE_SUFFIXES = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize",
    "bli": "ble", "entli": "ent", "eli": "e", "ousli": "ous", "fulli": "ful",
    "ization": "ize", "ation": "ate", "ator": "ate", "alism": "al", "iveness": "ive",
    "fulness": "ful", "ousness": "ous", "aliti": "al", "iviti": "ive", "biliti": "ble",
}  # fmt: skip
_DERIVED_SUFFIXES = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": "",
}  # fmt: skip
_LAST_SUFFIXES = dict.fromkeys([
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent",
    "ou", "ism", "ate", "iti", "ous", "ive", "ize",
], "")  # fmt: skip


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The stem of a lower-case word. Like rouge-score, it leaves short words alone."""
    if len(word) < SHORTEST_STEMMED:
        return word
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    word = _drop_participle(_drop_plural(word))
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _replace_suffix(word, _DOUBLE_SUFFIXES, least_measure=1)
    word = _replace_suffix(word, _DERIVED_SUFFIXES, least_measure=1)
    endings = {"ion": ""} if word.endswith(("sion", "tion")) else _LAST_SUFFIXES
    return _tidy(_replace_suffix(word, endings, least_measure=2))


def _drop_plural(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) > 4):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _drop_participle(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    root = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if root == word or "v" not in _shape(root):
        return word
    if root.endswith(("at", "bl", "iz")):
        return root + "e"
    if root.endswith(root[-1] * 2) and _shape(root).endswith("c"):
        return root if root[-1] in "lsz" else root[:-1]
    return root + "e" if _is_short(root) else root


def _tidy(word: str) -> str:
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _replace_suffix(word: str, table: Mapping[str, str], least_measure: int) -> str:
    """Only the longest suffix that the word has is tried."""
    suffix = max(filter(word.endswith, table), key=len, default="")
    root = word.removesuffix(suffix)
    return root + table[suffix] if suffix and _measure(root) >= least_measure else word


def _is_short(root: str) -> bool:
    """One short syllable, as in ``hop``, which an ``e`` after it would lengthen."""
    shape = _shape(root)
    closed = shape == "vc" or (shape.endswith("cvc") and root[-1] not in "wxy")
    return closed and _measure(root) == 1


def _measure(root: str) -> int:
    return _shape(root).count("vc")


def _shape(word: str) -> str:
    """A ``v`` for each vowel and a ``c`` for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape
