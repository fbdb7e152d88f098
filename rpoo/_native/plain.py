"""Runs a kernel's own source as plain Python, which for a small job is done long before the compiler is.

A process has one allowance for that. The call that exhausts it is undone, and made again as machine code.
"""

from __future__ import annotations

import ast
import functools
import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from rpoo._native.plain_arrays import GaveUpError, Ledger, plain_value, signed
from rpoo._support.progress import note

_ALLOWANCE, _NOTICEABLE = 5_000_000, 2_000_000
"""In steps, of which Python takes one or two million a second."""

_ledger = Ledger(_ALLOWANCE)

_OVERFLOWING = (ast.Add, ast.Sub, ast.Mult, ast.LShift, ast.Pow, ast.USub)


def is_allowed() -> bool:
    return _ledger.steps > 0 and not os.environ.get("RPOO_COMPILE")


def forbid() -> None:
    """From now on, a kernel that has no machine code is compiled."""
    _ledger.steps = 0


def call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> int | tuple[int, ...] | None:
    """For one thread at a time. If it gives up, the arrays are as they were."""
    try:
        with np.errstate(over="ignore"):
            result = function(*plain_value(arguments, _ledger))
    except Exception as error:  # Python also refuses what machine code lets pass, as a read out of bounds.
        _ledger.undo()
        forbid()
        raise GaveUpError from error
    finally:
        _ledger.overwritten.clear()
    if _ALLOWANCE - _ledger.steps > _NOTICEABLE:
        _advise()
    if result is None:
        return None
    return tuple(map(signed, result)) if isinstance(result, tuple) else signed(result)


@functools.cache
def _advise() -> None:
    note("the engine is not compiled yet; after `rpoo compile`, a job of this size is faster")


def with_machine_arithmetic(function: Callable[..., Any], callees: Mapping[str, Any]) -> Callable[..., Any]:
    """The function, made anew from its source so that its integers have 64 bits."""
    code = function.__code__
    tree: Any = ast.parse(textwrap.dedent(inspect.getsource(function)))
    tree.body[0].decorator_list = []
    tree = ast.fix_missing_locations(_MachineArithmetic().visit(tree))
    ast.increment_lineno(tree, code.co_firstlineno - 1)
    names: dict[str, Any] = {
        name: int(value) if isinstance(value, np.signedinteger) else value
        for name, value in function.__globals__.items()
    }
    names |= {**callees, "np": _CASTS, _wrapped.__name__: _wrapped, _inverted.__name__: _inverted}
    exec(compile(tree, code.co_filename, "exec"), names)
    made: Callable[..., Any] = names[code.co_name]
    return made


# A signed word is an `int`. An unsigned one is numpy's, which wraps around by itself.
_CASTS = SimpleNamespace(int64=signed, uint64=lambda number: np.uint64(int(number) % 2**64))


def _wrapped(number: Any) -> Any:
    return signed(number) if type(number) is int and number.bit_length() > 63 else number


def _inverted(value: Any) -> Any:
    return not value if type(value) is bool else ~value


class _MachineArithmetic(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp | ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _applied(_wrapped, node) if isinstance(node.op, _OVERFLOWING) else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Invert):
            return _applied(_inverted, self.visit(node.operand))
        return self.visit_BinOp(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)  # The array cuts what it is given.
        value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.copy_location(ast.Assign([node.target], self.visit(value)), node)


def _applied(function: Callable[[Any], Any], argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function.__name__, ast.Load()), [argument], [])
