"""numba's cache of machine code, for installs in which no folder can be written to."""

from contextlib import AbstractContextManager, suppress

from numba.core import caching


class _ReadOnlyProvidedLocator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """numba would insist on writing to the folder even to read from it."""


class _ReadOnlyInTreeLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """Likewise."""


class _Locators(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = [
        *caching.CompileResultCacheImpl._locator_classes,
        _ReadOnlyProvidedLocator,
        _ReadOnlyInTreeLocator,
    ]


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Reads what was compiled at install time. What it cannot load or save is compiled afresh."""

    _impl_class = _Locators

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:
        return suppress(OSError)
