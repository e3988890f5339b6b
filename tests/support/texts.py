"""Generated text in many scripts, with every quirk that a tokenizer treats specially."""

import random
import unicodedata

from support import edited

ENGLISH = "the The a boat boats left leaving early ran running generously skies relational 7 x2"
QUIRKS = (
    '. . , , .. ... .,. - -- 3 3.5 1,000 2020. 5-6 .5 it\'s it’s (hi) "no" a/b $ % € © — … ! ? '
    "&amp; &quot; &QUOT; &amp;lt; &gt; <skipped> _ \\ \0 İstanbul ΟΔΟΣ Σ ß \u212a ½ ٣ ２ ， Ａ "
    "café schön Привет мир שלום العربية हिन्दी 한국어 "
    "ไทย こんにちは 我们 北京 开会 。 ！ 𠮷 🙂 \ufeff"
)
WORDS = ENGLISH.split() + QUIRKS.split(" ")
GAPS = [" "] * 8 + [""] * 5 + ["  ", "\t", "\n", "-\n", "\xa0", "\u3000", "\u2028", "\x1c", "\x85"]


def random_texts(count, seed=0, words=WORDS, gaps=GAPS, longest=25):
    chance = random.Random(seed)
    return [_join(chance, _draw(chance, words, longest), gaps) for _ in range(count)]


def random_pairs(count, seed=0, most_references=1, words=WORDS, gaps=GAPS, longest=25):
    """Predictions, and for each a list of references that share runs of words with it."""
    chance = random.Random(seed)
    predictions, references = [], []
    for _ in range(count):
        source = _draw(chance, words, longest)
        variants = [
            _join(chance, _vary(chance, source, words), gaps)
            for _ in range(1 + chance.randint(1, most_references))
        ]
        predictions.append(variants[0])
        references.append([text if text.strip() else "boat" for text in variants[1:]])
    return predictions, references


def examples_of(predictions, references):
    """Examples for generation. Each reference is a text or a list of texts."""
    return edited.examples_of("generation", predictions, references)


def reference_sets(references):
    """A list per example as sacrebleu wants it: a list per set, padded with None."""
    most = max(map(len, references))
    return [[texts[k] if k < len(texts) else None for texts in references] for k in range(most)]


def _draw(chance, words, longest):
    return chance.choices(chance.sample(words, min(len(words), 12)), k=chance.randint(0, longest))


def _vary(chance, source, words):
    kept = [word for word in source if chance.random() > 0.1]
    return [word if chance.random() > 0.15 else chance.choice(words) for word in kept]


def _join(chance, words, gaps):
    return unicodedata.normalize("NFC", "".join(chance.choice(gaps) + w for w in [*words, ""]))
