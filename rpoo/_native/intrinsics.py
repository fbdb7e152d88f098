"""Machine instructions for compiled code, which numba has no name for. None checks bounds.

In plain Python, one thread runs at a time, so none has to be atomic.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from rpoo._native.compiled import instruction
from rpoo._native.plain_arrays import Array


@instruction(lambda _array, _index: None)
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """prefetch(array, index) starts to bring an item into the cache. An index out of range does no harm."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, flag = _address(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, to keep, data
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@instruction(lambda array, index: array.items[index:].view(np.uint8)[:8].view("<i8").item())
def eight_bytes(typing_context: Any, array: Any, index: Any) -> Any:
    """eight_bytes(array, index) is the little-endian word that starts at an item, aligned or not."""
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, ir.IntType(64)), align=1)

    return types.int64(array, types.int64), generate


@instruction(lambda array, index: array.first_words()[index])
def acquire(typing_context: Any, array: Any, index: Any) -> Any:
    """acquire(words, index) reads a word, and sees all that a thread wrote before it released that word."""
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            _address(context, builder, signature, arguments, ir.IntType(64)), "acquire", 8
        )

    return types.int64(array, types.int64), generate


def _replace_plainly(array: Array, index: int, old: int, new: int) -> bool:
    words = array.first_words()
    if words[index] != old:
        return False
    words[index] = new
    return True


@instruction(_replace_plainly)
def replace(typing_context: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    """replace(words, index, old, new) releases a new word if the old one is there, and tells whether."""
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(64))
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "acq_rel", "acquire"), 1)

    return types.boolean(array, types.int64, types.int64, types.int64), generate


@instruction(lambda: None)
def give_way(typing_context: Any) -> Any:
    """give_way() lets another thread run."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), name), []
        )
        return context.get_dummy_value()

    return types.void(), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any, item: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), item.as_pointer())
