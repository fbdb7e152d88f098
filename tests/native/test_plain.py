"""A kernel runs as plain Python until that proves slow, and nobody can tell from what it does."""

import random

import numpy as np
import pytest

from rpoo._native import compiled, plain
from rpoo._native.arrays import scrambled
from rpoo._native.compiled import Compiled
from rpoo._native.intrinsics import acquire, eight_bytes, replace
from rpoo._native.pages import Growable
from rpoo._native.plain_arrays import GaveUpError, Ledger

ROW = np.dtype([("first", np.int64), ("second", np.int64)], align=True)
EXTREMES = [0, 1, -1, 2**31, 2**32 - 1, 2**62, 2**63 - 1, -(2**63)]


def arithmetic(a, b, words, narrow, data, flags, rows):
    total = a
    total += b
    words[0], words[1], words[2], words[3] = total >> 3, (a - b) >> 3, a * b >> 3, (a << 17) >> 3
    words[4], words[5], words[6] = (a & -a) >> 3, scrambled(a), (narrow[0] * narrow[1]) >> 3
    words[7] *= b
    narrow[0], data[3] = a, b
    row = rows[1]
    row.second += a
    return eight_bytes(data, 1), flags[0] + flags[1], ~flags[0], replace(rows, 1, 0, b), acquire(rows, 1)


def add_up(numbers):
    for at in range(1, len(numbers)):
        numbers[at] += numbers[at - 1]
    return numbers[-1]


@pytest.fixture
def allow(monkeypatch):
    """As in a new process with an empty cache, but for the number of steps."""
    monkeypatch.delenv("RPOO_COMPILE")
    monkeypatch.setattr(compiled, "is_stored", lambda name: False)
    return lambda steps: monkeypatch.setattr(plain, "_ledger", Ledger(steps))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_integers_wrap_around_as_in_machine_code(allow):
    def outcome(kernel, seed):
        rng = random.Random(seed)
        a, b = (rng.choice([*EXTREMES, rng.randrange(-(2**63), 2**63)]) for _ in range(2))
        arrays = [
            np.frombuffer(bytearray(rng.randbytes(64)), kind) for kind in (np.int64, np.int32, np.uint8)
        ]
        arrays += np.array([rng.random() < 0.5, True]), np.array([(0, 0), (rng.randrange(2), b)], ROW)
        return kernel(a, b, *arrays), [array.tobytes() for array in arrays]

    kernel = Compiled(arithmetic, "call")
    allow(10**6)
    plainly = [outcome(kernel, seed) for seed in range(300)]
    assert not kernel._entries
    plain.forbid()
    assert [outcome(kernel, seed) for seed in range(300)] == plainly
    assert kernel._entries


@pytest.mark.slow
def test_a_call_that_proves_long_starts_again_as_machine_code(allow):
    kernel = Compiled(add_up, "call")
    allow(1000)
    assert kernel(np.ones(10, np.int64)) == 10
    assert not kernel._entries
    numbers = np.ones(1000, np.int64)
    assert kernel(numbers) == 1000
    assert numbers.tolist() == list(range(1, 1001))
    assert kernel._entries


@pytest.mark.slow
def test_stored_code_is_used_for_the_smallest_job(monkeypatch):
    Compiled(add_up, "call")(np.ones(1, np.int64))
    monkeypatch.delenv("RPOO_COMPILE")
    monkeypatch.setattr(plain, "_ledger", Ledger(1000))
    kernel = Compiled(add_up, "call")
    assert kernel(np.ones(2, np.int64)) == 2
    assert kernel._entries


def test_a_call_that_python_refuses_is_undone(allow):
    def read_beyond(numbers):
        numbers[:] = 7
        numbers[0] = 8
        return numbers[2]

    allow(1000)
    numbers = np.array([1, 2])
    with pytest.raises(GaveUpError):
        plain.call(read_beyond, (numbers,))
    assert numbers.tolist() == [1, 2]
    assert not plain.is_allowed()


def test_no_view_outlives_a_call(allow):
    """It would make the array grow by copying."""
    allow(1000)
    numbers = Growable(3, np.int64)
    block = id(numbers.view.base)
    Compiled(add_up, "call")(numbers)
    numbers.extend_to(100)
    assert id(numbers.view.base) == block
