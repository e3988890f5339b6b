import random

from nltk.stem.porter import PorterStemmer

from textgauge.text.porter import stem

ROOTS = "a e y t s l d b by tr ow hop fil con relat gener sky agre fizz fall box geo é 7"
ENDINGS = (
    "s ss sses ies ied eed ed ing at bl iz y e ll ational tional enci anci izer bli alli entli eli "
    "ousli ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi logy ly "
    "icate ative alize iciti ical ful ness al ance ence er ic able ible ant ement ment ent ion "
    "sion ou ism ate iti ous ive ize ally"
)
IRREGULAR = "skies dying lying tying news innings outings canning howe proceed exceed succeed"


def test_stems_are_nltks_as_rouge_score_uses_it():
    chance, roots, endings = random.Random(0), ROOTS.split(), ENDINGS.split()
    words = IRREGULAR.split() + [
        "".join(
            chance.choices(roots, k=chance.randint(0, 3))
            + chance.choices(endings, k=chance.randint(1, 2))
        )
        for _ in range(15_000)
    ]
    standard = PorterStemmer().stem
    assert [stem(w) for w in words] == [standard(w) if len(w) > 3 else w for w in words]
