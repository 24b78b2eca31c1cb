"""The Ray actors of one sharded dataset. The only code that imports Ray."""

import hashlib
import logging
import threading
import time
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import ActorDiedError, RayError, RayTaskError

from vizinho.catalog.cluster.shard_host import LoadingError, ShardHost, ShardSpec, is_superseded
from vizinho.catalog.manifest import Manifest, overtaken
from vizinho.errors import MisconfiguredError, UnavailableError, VizinhoError
from vizinho.settings import Settings
from vizinho.storage import Store

# How long requests wait for a shard that is lost or loading, counted from the first that did.
WAIT_SECONDS = 10
# New actors have to import the libraries, and on a new node to compile the kernels.
START_SECONDS = 180
CONNECT_SECONDS = 20
# A search may take any time, but its actor must answer a ping within this.
PING_SECONDS = 3
RETRY_SECONDS = 0.1
ACTOR_OPTIONS: dict[str, Any] = {
    "num_cpus": 0,
    # About what the libraries take. Ray spreads only the actors that ask for something.
    "memory": 256 * 2**20,
    "scheduling_strategy": "SPREAD",
    "max_restarts": -1,
    "max_concurrency": 16,
    "concurrency_groups": {"ping": 1},
}

log = logging.getLogger(__name__)
_connecting = threading.Lock()


@ray.remote(**ACTOR_OPTIONS)
class ShardActor:
    """Gives a `ShardHost` a process of its own."""

    def __init__(self, spec: ShardSpec) -> None:
        self._host = ShardHost(spec, partial(ray.kill, ray.get_runtime_context().current_actor))

    def answer(self, manifest: Manifest, method: str, argument: object) -> object:
        return getattr(self._host.shard(manifest), method)(argument)

    def check_store(self) -> None:
        self._host.check_store()

    @ray.method(concurrency_group="ping")
    def memory(self) -> int:
        return self._host.memory()


class ActorGroup:
    """Workers and replicas find the actors by name. If their owner dies, another creates them."""

    def __init__(self, settings: Settings, manifest: Manifest) -> None:
        self._settings = settings
        self.manifest = manifest
        """The version that the actors were created for."""
        self._actors: list[Any] = [None] * manifest.shards
        self._creating = threading.Lock()
        self._unavailable_since: float | None = None
        self._create_missing()

    def start(self) -> None:
        """Wait until every actor runs, and see that each can read the database."""
        began = time.monotonic()
        while True:
            with suppress(LoadingError):
                self._ping()
                return self._check_store()
            limit = START_SECONDS if ray.is_initialized() else CONNECT_SECONDS
            if time.monotonic() - began > limit:
                raise UnavailableError(
                    "Ray did not start the shards, so nothing was changed. Check the cluster at "
                    "`ray_address`, and that its nodes have this release of vizinho."
                )
            time.sleep(RETRY_SECONDS)

    def ask(self, manifest: Manifest, method: str, argument: object) -> list[Any]:
        """Call a method of `Shard` on every actor. Return all of the answers, or raise."""
        while True:
            began = time.monotonic()
            try:
                calls = [
                    actor.answer.remote(manifest, method, argument) for actor in self._handles()
                ]
                while ray.wait(calls, num_returns=len(calls), timeout=1)[1]:
                    began = time.monotonic()
                    self._ping()
                answers = self._results(calls)
            except LoadingError:
                since = self._unavailable_since = self._unavailable_since or began
                if time.monotonic() - since > WAIT_SECONDS:
                    raise UnavailableError(
                        f"A shard of dataset '{manifest.name}' is loading or out of reach. "
                        "Try again shortly."
                    ) from None
                time.sleep(RETRY_SECONDS)
            else:
                self._unavailable_since = None
                return answers

    def memory(self) -> int:
        """Return the bytes that the shards hold, or 0 while one of them is away."""
        with suppress(LoadingError):
            return sum(self._ping())
        return 0

    def _check_store(self) -> None:
        actors = self._handles()
        try:
            self._results([actor.check_store.remote() for actor in actors], CONNECT_SECONDS)
        except LoadingError:
            raise
        except VizinhoError as error:
            # They could never learn from the database that they are not wanted.
            for actor in actors:
                ray.kill(actor)
            cause = "" if isinstance(error, UnavailableError) else f" {error}"
            raise MisconfiguredError(
                f"Ray's workers cannot read the database, so nothing was changed.{cause} Every "
                "node must reach `database_url`, and have any PGPASSWORD set before `ray start`."
            ) from None

    def _ping(self) -> list[int]:
        return self._results([actor.memory.remote() for actor in self._handles()])

    def _results(self, calls: list[Any], seconds: float = PING_SECONDS) -> list[Any]:
        results = []
        for number, call in enumerate(calls):
            try:
                results.append(ray.get(call, timeout=seconds))
            except RayTaskError as error:
                raise error.cause if isinstance(error.cause, VizinhoError) else error from None
            except RayError as error:
                if isinstance(error, ActorDiedError):
                    self._discard(number, error)
                raise LoadingError("A shard is out of reach.") from None
        return results

    def _discard(self, number: int, cause: ActorDiedError) -> None:
        """Ray will not restart this actor: either its owner is gone, or it is no longer wanted."""
        name, url = self.manifest.name, self._settings.store_url
        with closing(Store(url, "read")) as store, store.read(name) as reader:
            if is_superseded(self.manifest, reader):
                raise overtaken(name)
        log.warning("Shard %d of dataset '%s' died: %s", number, name, cause)
        self._actors[number] = None

    def _handles(self) -> list[Any]:
        actors = list(self._actors)
        if None in actors:
            self._create_missing()
            raise LoadingError("The shards are starting.")
        return actors

    def _create_missing(self) -> None:
        # In the background, because Ray's calls block for minutes while its head node is away.
        if self._creating.acquire(blocking=False):
            threading.Thread(target=self._create_actors, name="shards", daemon=True).start()

    def _create_actors(self) -> None:
        settings, manifest = self._settings, self.manifest
        store = hashlib.sha256(settings.store_url.encode()).hexdigest()[:12]
        try:
            _connect(settings.ray_address)
            for number in range(manifest.shards):
                if self._actors[number] is None:
                    self._actors[number] = ShardActor.options(  # type: ignore[attr-defined]
                        name=f"{manifest.name}@{manifest.sharding}:{number}",
                        namespace=f"vizinho-{version('vizinho')}-{store}",
                        get_if_exists=True,
                    ).remote(ShardSpec.of(settings, manifest, number))
        except Exception as error:
            log.warning("Ray at `ray_address` cannot be used: %s", error)
            time.sleep(1)
        finally:
            self._creating.release()


def _connect(address: str | None) -> None:
    with _connecting:
        if not ray.is_initialized():
            ray.init(address, log_to_driver=False, configure_logging=False)
