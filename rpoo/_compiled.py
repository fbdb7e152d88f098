"""The one way in which functions are compiled. Importing this module loads numba."""

from __future__ import annotations

import functools
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

from rpoo._report import note

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and keep the result on disk."""
    return _compile(function)


def hot(function: Function) -> Function:
    """As `compiled`, for a function that allocates nothing and so need not count references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """As `hot`, for a small helper that only compiled code calls."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True, cache=False)


def _compile(function: Function, cache: bool = True, **options: bool) -> Function:
    # numba notices a change to a function's own file alone, so the name under which it is cached
    # carries a checksum of the other files whose compiled code it may contain.
    function.__qualname__ += f"_{_imported_code(function.__globals__):08x}"
    jit = numba.njit(cache=cache, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, jit(function))


def _imported_code(module: dict[str, Any]) -> int:
    sources = {
        value.py_func.__code__.co_filename: value.py_func.__globals__
        for value in module.values()
        if is_jitted(value) and value.py_func.__globals__ is not module
    }
    return sum(_checksum(file) + _imported_code(names) for file, names in sources.items()) % 2**32


@functools.cache
def _checksum(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes())


def interruptibly(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call a compiled function that may run for long. Python sees Ctrl-C only while it waits."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("rpoo."):
            self.told = True
            note("compiling the engine; later runs start at once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
