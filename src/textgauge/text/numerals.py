"""What a number means, however it is written: 24,300, 2.43万, 两万四千三百, 24.3 thousand."""

import re
import unicodedata
from contextlib import suppress

_HAN_DIGITS = "零〇一二两兩三四五六七八九壹贰叁肆伍陆柒捌玖"
_HAN_POWERS = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_HAN_POWERS |= {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_HAN = _HAN_DIGITS + "".join(_HAN_POWERS)
_SCALES = {
    "hundred": 100,
    **dict.fromkeys(["thousand", "tausend", "k"], 10**3),
    **dict.fromkeys(["million", "millionen", "millions", "millones", "mio", "mn", "m"], 10**6),
    **dict.fromkeys(["billion", "milliarde", "milliarden", "milliards", "mrd", "bn", "b"], 10**9),
    **dict.fromkeys(["trillion", "billionen", "tn"], 10**12),
}
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS = {
    word: first + step * position
    for words, first, step in [(_ONES, 0, 1), (_TENS, 20, 10), (_ORDINALS, 1, 1)]
    for position, word in enumerate(words.split())
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SEPARATORS = ".,．'’ \xa0\u202f"

_FIGURE = rf"\d{{1,3}}(?:[{_SEPARATORS}]\d{{3}})+(?:[.,]\d+)*|\d+(?:[.,．]\d+)*"
_SCALE = "|".join(scale for scale in _SCALES if len(scale) > 1)
_WORD = "|".join(sorted([*_WORDS, *(s for s in _SCALES if len(s) > 3)], key=len, reverse=True))
_EDGE = r"(?-u:\b)"
FIGURES = (
    rf"(?:{_FIGURE})(?: ?[多余]?[{''.join(_HAN_POWERS)}]+(?:\d+[千百万]+)*\d*[多余]?"
    rf"|(?:[ \xa0-]?(?i-u:{_SCALE})|[kKmMB]){_EDGE})?"
)
"""A pattern for a number in digits, with the word that scales it."""
HAN_NUMERALS = rf"[{_HAN}]+(?:点[{_HAN}]+)?[多余]?[万亿]*"
SPELT_OUT = (
    rf"{_EDGE}(?i-u:(?:{_WORD})(?:(?:[ -]| and )(?:{_WORD}))*"
    rf"|(?:{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?){_EDGE}"
)
"""A pattern for a number in English words, or the name of a month."""

_TERM = re.compile(rf"{_FIGURE}|[{_HAN_DIGITS}点]+|[a-z]+|[{_HAN}]")
# For each decimal mark, the whole part and the fraction. India groups by two: 1,00,000.
_GROUPED = {
    mark: re.compile(rf"(\d+|[1-9]\d?\d?(?:[^\d{mark}]\d\d\d?)+(?<=\d{{3}}))(?:[{mark}](\d+))?")
    for mark in (".．", ",")
}

Range = tuple[float, float]


def meanings(spelt: str) -> list[Range]:
    """The values that a number may stand for. A rounded one, such as 2.4万, stands for many.

    There is a range for each way to read its points and commas: none for a date, two for 1,200.
    """
    if spelt.isdecimal():
        return [(float(spelt), float(spelt))]
    # 100m is a hundred million, or a hundred metres.
    found = meanings(spelt[:-1]) if spelt[-1] in "kKmMB" else []
    for mark in _GROUPED:
        with suppress(ValueError):
            value, step = _read(_TERM.findall(spelt.lower()), mark)
            # 两万多 is anything up to 三万.
            above = step if "多" in spelt or "余" in spelt else step / 2
            found.append((value - step / 2, value + above) if step != 1 else (value, value))
    return found


def mentions(spelt: str) -> set[float]:
    """Every value that may be taken from a number: its meanings, and those of its parts."""
    values = {float(digits) for digits in re.findall(r"\d+", spelt)}
    # A year lends its last two digits to '98 and 2019-20.
    values |= {year % 100 for year in values if 1900 <= year < 2100}
    if spelt.isdecimal():
        return values
    if (month := spelt[:3].lower()) in _MONTHS:
        return {_MONTHS.index(month) + 1}
    terms = _TERM.findall(spelt.lower())
    for part in (terms, *([term] for term in terms), *([c] for c in spelt if c in _HAN_DIGITS)):
        for mark in _GROUPED:
            with suppress(ValueError):
                values.add(_read(part, mark)[0])
    return values


def _read(terms: list[str], mark: str) -> tuple[float, float]:
    """A number's value, and that of one in its last place."""
    sums: list[float] = []
    step = power = 1.0
    pending = None
    for term in terms:
        if scale := _HAN_POWERS.get(term) or _SCALES.get(term):
            # A scale takes in all that is smaller before it: 三百二十 万.
            scaled, step = (pending or 0.0), (1.0 if pending is None and not sums else step)
            while sums and sums[-1] < scale:
                scaled += sums.pop()
            sums.append((scaled or 1) * scale)
            step, power, pending = step * scale, scale, None
        elif term != "and":
            value, step = _plain(term, mark)
            pending = (pending or 0.0) + value
    if pending and power > 10 and len(terms[-1]) == 1 and terms[-2] in _HAN_POWERS:
        # 两万四 is 24,000, where 两万零四 is 20,004.
        pending, step = pending * power / 10, power / 10
    return round(sum(sums) + (pending or 0.0), 9), step


def _plain(term: str, mark: str) -> tuple[float, float]:
    if term in _WORDS:
        return _WORDS[term], 1.0
    if not term[0].isdecimal():
        term = "".join(mark[0] if c == "点" else _han_digit(c) for c in term)
    if not (found := _GROUPED[mark].fullmatch(term)):
        raise ValueError(term)
    whole, fraction = re.sub(r"\D", "", found[1]), found[2] or ""
    return float(f"{whole}.{fraction}"), 10.0 ** -len(fraction)


def _han_digit(character: str) -> str:
    # Unicode gives these two a value only from its version 15.1.
    return "2" if character in "两兩" else f"{unicodedata.numeric(character):.0f}"
