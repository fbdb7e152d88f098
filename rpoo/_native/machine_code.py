"""Keeps machine code on disk, and loads it. Needs llvmlite, but not numba.

Each piece of code has one entry point, which takes the address of an array of 64-bit words. It finds its
arguments there, and overwrites them with the number of its results (or SINGLE), then the results.
"""

from __future__ import annotations

import ctypes
import functools
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rpoo._support.errors import InputError
from rpoo._support.files import cache_file, cache_folder, writing

SINGLE = -1
"""In place of a number of results: one result that is not in a tuple."""
MAX_RESULTS = 7

# numba's calling convention: a place for the result, one for an exception, the arguments; gives a status.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_UNUSED = (ctypes.c_int64 * 2)()

_lock = threading.RLock()


class ObjectCode(NamedTuple):
    entry_symbol: str
    object_file: bytes


class Entry:
    """Code that is loaded into this process."""

    def __init__(self, name: str, compile_now: Callable[[], ObjectCode]) -> None:
        """Loads what is stored under this name. If nothing whole is, compiles it and stores it."""
        import llvmlite.binding as llvm

        self._name = name
        with _lock:
            file = _file(name)
            code = _read(file)
            if code is None:
                code = compile_now()
                _write(cache_folder() / file.name, code)
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
            engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
            engine.finalize_object()
            self._function = _ENTRY(engine.get_function_address(code.entry_symbol))
            self._engine = engine  # The code lives as long as this does.

    def __call__(self, words: list[Any]) -> int | tuple[int, ...] | None:
        memory = (ctypes.c_int64 * (len(words) + 1 + MAX_RESULTS))()
        memory[: len(words)] = words
        if self._function(_UNUSED, _UNUSED, memory):
            raise RuntimeError(f"compiled code failed in {self._name}")
        count = memory[0]
        return memory[1] if count == SINGLE else tuple(memory[1 : 1 + count]) or None


def is_stored(name: str) -> bool:
    return _read(_file(name)) is not None


def _file(name: str) -> Path:
    return cache_file(f"{name}.code", _processor())


def _write(file: Path, code: ObjectCode) -> None:
    body = code.entry_symbol.encode() + b"\n" + code.object_file
    with suppress(InputError), writing(file) as output:
        output.write(_checksum(body) + body)


def _read(file: Path) -> ObjectCode | None:
    with suppress(OSError):
        stored = file.read_bytes()
        checksum, body = stored[:4], stored[4:]
        if body and checksum == _checksum(body):
            symbol, _, object_file = body.partition(b"\n")
            return ObjectCode(symbol.decode(), object_file)
    return None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def target_machine() -> Any:
    import llvmlite.binding as llvm

    triple, cpu, features, _ = _processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(cpu, features, 3, relocation, "jitdefault", jit=True)


@functools.cache
def _processor() -> tuple[str, str, str, str]:
    """What the code is made for, and the version of the library that loads it."""
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every system.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features, llvmlite.__version__
