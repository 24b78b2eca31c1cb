"""Which of the haversine metric's two features is the latitude."""

import re

from vizinho.errors import InvalidInputError
from vizinho.formats.names import listed
from vizinho.tables.column import Column

_LATITUDE = re.compile(r"^(?i:lat)|[\W_](?i:lat)|[a-z]Lat")
_LONGITUDE = re.compile(r"^(?i:lon|lng)|[\W_](?i:lon|lng)|[a-z](Lon|Lng)")


def longitude_comes_first(features: list[Column]) -> bool:
    """Tell the order of haversine's two features by their names, and refuse any other features."""
    names = [column.name for column in features]
    numeric = all(column.kind in ("number", "vector") for column in features)
    if not numeric or sum(column.size for column in features) != 2:
        raise InvalidInputError(
            "The haversine metric takes exactly two number features, latitude and longitude in "
            f"degrees, but the features are {listed(names)}. Choose two with features."
        )
    leans = [bool(_LONGITUDE.search(name)) - bool(_LATITUDE.search(name)) for name in names]
    return leans[0] > leans[-1]
