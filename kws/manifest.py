"""Checks of the values in a model file's JSON."""

import math
import re


def has_shape(value: object, shape: object) -> bool:
    """`shape` is `str`, `float` for any finite number, a list of one shape, or a dict of them."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(has_shape(value.get(k), shape[k]) for k in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if shape is str:
        # The only lone surrogates that can be printed stand for bytes of a folder's name.
        return isinstance(value, str) and not re.search("[\ud800-\udc7f\udd00-\udfff]", value)
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def require(holds: bool, subject: str) -> None:
    if not holds:
        raise ValueError(f"impossible {subject}")
