"""The benchmark models in Promela, each with the same state space and as small a vector as we can give it.

One process loops over all transitions, each a single `d_step`, so that Spin stores no control state.
"""

from __future__ import annotations

from collections.abc import Iterable


def _model(variables: Iterable[str], steps: Iterable[tuple[str, str]]) -> str:
    options = [f"  :: d_step {{ {guard} -> {effect} }}" for guard, effect in steps]
    return "\n".join(
        [*(f"{variable};" for variable in variables), "active proctype all() { do", *options, "od }\n"]
    )


def philosophers(count: int) -> str:
    thinking, has_left, has_right, eating = range(4)
    steps = []
    for i in range(count):
        me, left, right = f"p{i}", f"held{i}", f"held{(i + 1) % count}"
        for before, fork, after in [
            (thinking, left, has_left),
            (thinking, right, has_right),
            (has_left, right, eating),
            (has_right, left, eating),
        ]:
            steps.append((f"{me} == {before} && !{fork}", f"{me} = {after}; {fork} = 1"))
        steps.append((f"{me} == {eating}", f"{me} = {thinking}; {left} = 0; {right} = 0"))
    return _model((f"unsigned p{i}: 2; bit held{i}" for i in range(count)), steps)
