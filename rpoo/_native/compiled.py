"""Functions that run as machine code.

Until it has any, such a function runs as plain Python. Once the job proves large, numba compiles it, and the
code is kept on disk. Later runs load it with llvmlite alone: starting numba would take longer, and more
memory, than most searches do. So the compiler is imported only where it is used.
"""

from __future__ import annotations

import functools
import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, Literal, ParamSpec, TypeVar, cast

import numpy as np

from rpoo._native import plain
from rpoo._native.machine_code import Entry, ObjectCode, is_stored
from rpoo._native.pages import Growable
from rpoo._native.plain_arrays import GaveUpError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES_OF_ALL_CODE = ("compiled.py", "compiler.py", "machine_code.py")

# A plain call may be undone, so no other thread may work on its arrays, plainly or with new machine code.
_without_code = threading.RLock()


def hot(function: Function) -> Function:
    """For a function that takes integers, booleans, arrays and tuples of those, and gives at most integers.

    It cannot allocate, so its caller does.
    """
    return cast(Function, Compiled(function, "call"))


def inlined(function: Function) -> Function:
    """For a small helper of compiled code."""
    return cast(Function, Compiled(function, "inline"))


def instruction(plainly: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For a function in the form that `numba.extending.intrinsic` takes. Plain Python calls `plainly`."""

    def decorate(typing: Callable[..., Any]) -> Compiled:
        compiled = Compiled(typing, "intrinsic")
        compiled.plainly = plainly
        return compiled

    return decorate


class Compiled:
    """A function with one piece of machine code for each combination of argument types."""

    def __init__(self, function: Callable[..., Any], style: Literal["call", "inline", "intrinsic"]) -> None:
        self._function = function
        self._style = style
        self._entries: dict[tuple[Any, ...], Entry] = {}
        self._is_stored = functools.cache(lambda kinds: is_stored(self._stored_name(kinds)))

    @functools.cached_property
    def plainly(self) -> Callable[..., Any]:
        callees = {name: value.plainly for name, value in self._globals() if isinstance(value, Compiled)}
        return plain.with_machine_arithmetic(self._function, callees)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this where compiled code calls the function."""
        from rpoo._native.compiler import type_of_function

        return type_of_function(self._function, self._style)

    def __call__(self, *arguments: Any) -> Any:
        kinds: list[Any] = []
        leaves: list[Any] = []
        _flatten(arguments, kinds, leaves)
        key = tuple(kinds)
        entry = self._entries.get(key)
        if entry is None:
            with _without_code:
                if plain.is_allowed() and not self._is_stored(key):
                    with suppress(GaveUpError):
                        return plain.call(self.plainly, arguments)
                entry = self._entries.get(key) or self._load(key, arguments)
        # An array is passed as its object's address, from which the entry point reads its data and shape.
        return entry([id(leaf) if type(leaf) is np.ndarray else leaf for leaf in leaves])

    def _load(self, kinds: tuple[Any, ...], arguments: tuple[Any, ...]) -> Entry:
        def compile_now() -> ObjectCode:
            from rpoo._native.compiler import compile_entry

            return compile_entry(self, arguments)

        self._entries[kinds] = Entry(self._stored_name(kinds), compile_now)
        return self._entries[kinds]

    def _stored_name(self, kinds: tuple[Any, ...]) -> str:
        """Changes with the arguments' types, the sources that the function reaches, and their constants."""
        found = {_digest(Path(__file__).with_name(name)) for name in _SOURCES_OF_ALL_CODE}
        reached = [self]
        for part in reached:
            found.add(_digest(Path(part._function.__code__.co_filename)))
            for name, value in part._globals():
                if isinstance(value, int | float | tuple | np.generic):
                    found.add(f"{name}={value!r}")
                elif isinstance(value, Compiled) and value not in reached:
                    reached.append(value)
        layout = [getattr(kind, "_fields", kind) for kind in kinds]
        recipe = repr([layout, sorted(found)])
        return f"{self._function.__name__}_{hashlib.sha256(recipe.encode()).hexdigest()[:20]}"

    def _globals(self) -> Iterator[tuple[str, Any]]:
        """What the function names, and the functions within it do."""
        codes = [self._function.__code__]
        for code in codes:
            codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
            yield from ((name, self._function.__globals__.get(name)) for name in code.co_names)


def _flatten(values: Iterable[Any], kinds: list[Any], leaves: list[Any]) -> None:
    """Lists the arrays and integers in nested tuples, and all about their types that the code depends on."""
    for value in values:
        if type(value) is Growable:
            value = value.view
        kind = type(value)
        if kind is np.ndarray:
            kinds += (value.dtype, value.ndim, value.flags.c_contiguous)
            leaves.append(value)
        elif isinstance(value, tuple):
            kinds += (kind, len(value))
            _flatten(value, kinds, leaves)
        else:
            kinds.append("bool" if kind is bool or kind is np.bool_ else "int")
            leaves.append(int(value))


@functools.cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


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
