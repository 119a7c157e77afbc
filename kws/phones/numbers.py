"""Digits as the words that people say for them."""

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_POWERS = {10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_MOST_DIGITS = 9  # a longer number is a code


def readings(number: str) -> list[str]:
    """The ways to say digits, with a decimal point or an ordinal's ending; the usual one first."""
    whole, point, fraction = number.replace(",", "").partition(".")
    if point:
        return [f"{reading} point {_one_by_one(fraction)}" for reading in readings(whole)[:1]]
    if not whole.isdecimal():
        *first, last = readings(whole[:-2])[0].split()
        regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
        return [" ".join([*first, _ORDINALS.get(last, regular)])]
    digits = _one_by_one(whole)
    by_digit = [digits, digits.replace("zero", "oh")]
    if len(whole) > _MOST_DIGITS or (whole.startswith("0") and len(whole) > 1):
        return list(dict.fromkeys(by_digit))
    value = int(whole)
    found = [_cardinal(value), _cardinal(value, "and ")]
    if 100 < value < 10_000 and value % 1000:
        found.insert(0 if 1100 <= value < 2000 else 2, _in_pairs(value))  # as years are
        found += by_digit
    return list(dict.fromkeys(found))


def _one_by_one(digits: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in digits)


def _cardinal(value: int, joint: str = "") -> str:
    if value < len(_SMALL):
        return _SMALL[value]
    for power, name in _POWERS.items():
        if value >= power:
            count, rest = divmod(value, power)
            tail = f" {joint * (rest < 100)}{_cardinal(rest, joint)}" if rest else ""
            return f"{_cardinal(count, joint)} {name}{tail}"
    tens, units = divmod(value, 10)
    return _TENS[tens - 2] + (f" {_SMALL[units]}" if units else "")


def _in_pairs(value: int) -> str:
    high, low = divmod(value, 100)
    return f"{_cardinal(high)} {'oh ' * (0 < low < 10)}{_cardinal(low) if low else 'hundred'}"
