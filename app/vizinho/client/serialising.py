"""Python, NumPy and pandas values as JSON, and as a query string."""

import math
import sys
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import orjson

from vizinho.errors import InvalidInputError


def is_from(value: object, library: str, *kinds: str) -> bool:
    """Recognise a library's class without importing the library."""
    # A value cannot come from a library that is not loaded.
    module = sys.modules.get(library)
    return bool(module) and isinstance(value, tuple(getattr(module, kind, ()) for kind in kinds))


def as_json(value: object) -> bytes:
    """Write NaN, NaT and NA as null, which is a missing value."""
    try:
        # Not orjson's own NumPy support: it rounds a float32 to its shortest spelling.
        body = orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError as error:
        raise InvalidInputError(f"This cannot be sent as JSON. {error}.") from None
    # Infinity is written as null too, and must not pass for a missing value.
    if b"null" in body and _has_infinity(value):
        raise InvalidInputError("A number is infinite. Send None or NaN for a missing value.")
    return body


def as_query(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what is None, and write a mapping as JSON."""
    plain = orjson.loads(as_json(dict(options))) if options else {}
    return {
        name: orjson.dumps(value).decode() if isinstance(value, dict) else value
        for name, value in plain.items()
        if value is not None
    }


def from_numpy(value: Any) -> Any:
    # Python has no nanoseconds, so NumPy would give a count of them.
    return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()


def _plain(value: Any) -> object:
    if is_from(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if is_from(value, "numpy", "ndarray", "generic"):
        return from_numpy(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Mapping) or _is_labelled(value):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return value._asdict() if hasattr(value, "_asdict") else list(value)
    raise TypeError


def _is_labelled(value: Any) -> bool:
    """Tell a frame's row, whose labels are column names, from a column of values."""
    return is_from(value, "pandas", "Series") and value.index.inferred_type == "string"


def _has_infinity(value: Any) -> bool:
    if isinstance(value, float):
        return math.isinf(value)
    if value is None or isinstance(value, str | int):
        return False
    if isinstance(value, dict | list | tuple):
        return any(map(_has_infinity, value.values() if isinstance(value, dict) else value))
    try:
        return _has_infinity(_plain(value))
    except TypeError:
        return False
