"""The benchmark models in Promela, each with the same state space and as small a vector as we can give it.

One process loops over all transitions, each a single `d_step`, so that Spin stores no control state.
"""

from __future__ import annotations

from collections.abc import Iterable


def one_process(variables: Iterable[str], steps: Iterable[tuple[str, str]]) -> str:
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
    return one_process((f"unsigned p{i}: 2; bit held{i}" for i in range(count)), steps)


def ring(count: int) -> str:
    """A node sends each vote at most once, and none below its own id, so a pending vote is one bit."""
    variables, steps = ["bit leader"], []
    for i in range(count):
        own, previous, following = count - i, (i - 1) % count, (i + 1) % count
        variables.append(f"bit asleep{i} = 1; unsigned best{i}: {count.bit_length()} = {own}")
        steps.append((f"asleep{i}", f"asleep{i} = 0; vote{following}_{own} = 1"))
        for vote in range(count - previous, count + 1):
            pending = f"vote{i}_{vote}"
            variables.append(f"bit {pending}")
            if vote > own:
                forward = f"{pending} = 0; best{i} = {vote}; vote{following}_{vote} = 1"
                steps.append((f"{pending} && best{i} < {vote}", forward))
                steps.append((f"{pending} && best{i} >= {vote}", f"{pending} = 0"))
            else:
                steps.append((pending, f"{pending} = 0" + "; leader = 1" * (vote == own)))
    return one_process(variables, steps)


def counters(most: int) -> str:
    variables = [*(f"unsigned {name}: {most.bit_length()}" for name in "abcd"), "unsigned credit: 3 = 4"]
    steps = [
        (f"a < {most}", "a++"),
        (f"b < {most} && a % 2 == 0", "b++"),
        ("true", f"c = (c + 1) % {most + 1}"),
        (f"c > 0 && d < {most}", "c--; d++"),
        (f"credit >= 2 && d == {most}", "credit = credit - 2; d = 0"),
    ]
    return one_process(variables, steps)
