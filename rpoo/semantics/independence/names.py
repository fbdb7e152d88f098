"""Whether a model can tell the names of its created objects apart."""

from __future__ import annotations

from rpoo.graphs.search import reachable
from rpoo.language import nodes as s
from rpoo.language.check.flow import Flow
from rpoo.language.model import Model

_TELLING = ("sort", "str")


def tells_names(model: Model, flow: Flow) -> bool:
    """True if `sort` or `str` may meet one. Else it behaves the same under any renaming of them."""
    assert model.program
    functions = model.program.functions
    created = model.created_classes

    def called(node: s.Located) -> list[str]:
        return [each.function.text for each in s.walk(node) if isinstance(each, s.Call)]

    def tells(scope: s.Transition | s.Class, part: s.Located) -> bool:
        calls = reachable(called(part), lambda name: called(functions[name]) if name in functions else ())
        names = (each.text for each in s.walk(part) if isinstance(each, s.Name))
        return any(name in _TELLING for name in calls) and any(
            created & flow.classes_in(scope, name) for name in names
        )

    return any(
        tells(member, part) if isinstance(member, s.Transition) else tells(cls, part)
        for cls in model.program.classes.values()
        for member in cls.members
        for part in (member.parts() if isinstance(member, s.Transition) else member.markings)
    )
