"""A dataset spread over Ray actors, which answers as a single shard would."""

from vizinho.catalog.version import Version
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings


class Cluster:
    def __init__(self, settings: Settings, version: Version, earlier: "Cluster | None") -> None:
        raise InvalidInputError("`shards` needs a Ray cluster: set `ray_address`.")
