"""The names that a model gives a purpose to use. Each lookup raises `InputError` for an unknown one."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property

from rpoo._support.errors import InputError, Span
from rpoo._support.wording import did_you_mean, shortened
from rpoo.language import nodes as s
from rpoo.language import shapes
from rpoo.language.build.expressions import Builder
from rpoo.language.check.expressions import ExpressionChecker
from rpoo.language.check.expressions import Variable as Local
from rpoo.language.model import Class, Model, Receive, Scope, Send
from rpoo.language.model_names import ModelNames
from rpoo.language.problems import Problems
from rpoo.language.symbols import Kind, Symbol, Symbols
from rpoo.language.values import FALSE, NULL, TRUE, Record, Ref, created_ref, show_field
from rpoo.purposes.patterns import ANYTHING, Equal, OfClass, OfFamily, ValuePattern, Variable


class Vocabulary:
    def __init__(self, model: Model, more_messages: Iterable[str] = ()) -> None:
        self._model, self._classes = model, model.classes
        self._refs = model.first_objects
        families = {name.partition("[")[0] for name in self._refs if "[" in name}
        self._objects: dict[str, ValuePattern] = {
            **{name: OfFamily(name) for name in families},
            **{f"{name}[*]": OfFamily(name) for name in families},
            **{name: OfClass(name) for name in model.classes},
            **{name: Equal(ref) for name, ref in self._refs.items()},
        }
        constants = {**model.constants, "true": TRUE, "false": FALSE}
        self._values: dict[str, ValuePattern] = {
            NULL.name: Equal(NULL),
            **self._objects,
            **{name: Equal(value, name) for name, value in constants.items()},
        }
        self._transitions = {transition.name for transition in model.transitions.values()}
        self._messages = {action.message for action in model.actions if isinstance(action, Send | Receive)}
        self._messages.update([pending.message for pending in model.pending], more_messages)
        self._constants = constants
        self._symbols: Symbols | None = None
        self._bound: dict[str, Symbol] = {}

    def noting(self, symbols: Symbols, variables: Iterable[Symbol] = ()) -> Vocabulary:
        """The same, and each lookup is noted in this table. The variables are those of a property."""
        other = copy(self)
        other._symbols, other._bound = symbols, {each.name: each for each in variables}
        return other

    def objects(self, name: str, span: Span | None) -> ValuePattern:
        self._note_name(name, span)
        return self._look_up(name, self._objects, "object or class", span)

    def value(self, name: str, span: Span | None) -> ValuePattern:
        self._note_name(name, span, "value")
        return self._look_up(name, self._values, "enum member, constant, object or class", span)

    def field(self, owner: ValuePattern, name: str, span: Span) -> ValuePattern:
        """Of a constant or a variable. While a property is checked, its variables are `ANYTHING`."""
        if owner == ANYTHING:
            return owner
        fields = dict(owner.value.fields) if isinstance(owner, Equal) and type(owner.value) is Record else {}
        self._note(span, name, (Symbol("field", each) for each in fields))
        if name not in fields:
            problem = f"`{shortened(str(owner))}` has no field `{shortened(show_field(name))}`"
            raise InputError(problem + did_you_mean(name, fields), span)
        return Equal(fields[name], f"{owner}.{show_field(name)}")

    def test(self, expression: s.Expr, variables: Collection[str]) -> Callable[[Scope], bool]:
        """An expression of the model's language, which may also name its first objects."""
        names = self._names
        known = replace(names.known, problems=Problems(), symbols=self._symbols or Symbols())
        checker = ExpressionChecker(known, in_system=True)
        for name in variables:  # A role gets no name here, so that an editor leaves it alone.
            checker.variables[name] = Local(shapes.ANY, Symbol("variable", name * name.startswith("$")))
        checker.expect(expression, "bool", "`when` needs a boolean")
        known.problems.raise_errors()
        builder = Builder(names.definitions, variables, names)
        return builder.metered(builder.truth(expression, "when"))

    @cached_property
    def _names(self) -> ModelNames:
        return ModelNames(self._model)

    def check_message(self, name: str, span: Span | None) -> None:
        self._note(span, name, (Symbol("message", each) for each in self._messages))
        if name in self._messages:
            return
        hint = did_you_mean(name, self._messages)
        if name == "end":
            hint = "; for the end of any object, write `*:end`"
        elif name in self._transitions:
            hint = f"; for the transition, write its actions or, if it has no `do`, `*:{name}`"
        elif name in self._objects:
            hint = f"; for anything that `{name}` does, write `{name}:*`"
        raise InputError(f"the model has no message `{name}`{hint}", span)

    def check_transition(self, actor: ValuePattern, name: str, span: Span) -> None:
        steps = (
            Symbol("transition", each.name, cls.name)
            for cls in self._classes_of(actor)
            for each in cls.transitions
            if each.may_be_step
        )
        self._note(span, name, steps)
        transitions = [transition for cls in self._classes_of(actor) for transition in cls.transitions]
        silent = {transition.name for transition in transitions if transition.may_be_step}
        if name in silent:
            return
        if name in self._messages:
            problem = f"a message needs the other object too, as in `{actor}:*.{name}`"
        elif any(transition.name == name for transition in transitions):
            problem = f"transition `{name}` has a `do`, so its events show its actions and not its name"
        else:
            problem = f"`{actor}` has no transition `{name}`{did_you_mean(name, [*silent, 'end'])}"
        raise InputError(problem, span)

    def check_place(self, owner: ValuePattern, name: str, span: Span, *, needs_type: bool) -> None:
        self._note_place(owner, name, span)
        places = [place for cls in self._classes_of(owner) for place in cls.places]
        if not any(place.name == name for place in places):
            hint = did_you_mean(name, [place.name for place in places])
            raise InputError(f"`{owner}` has no place `{name}`{hint}", span)
        if needs_type and not any(place.typed for place in places if place.name == name):
            raise InputError(f"place `{name}` has no type, so its tokens have no value", span)

    def check_timer(self, owner: ValuePattern, place: str | None, span: Span) -> None:
        """None stands for any place."""
        if place is not None:
            self._note_place(owner, place, span)
        transitions = (each for cls in self._classes_of(owner) for each in cls.transitions)
        timed = {arc.place for transition in transitions for arc in transition.puts if arc.after}
        if not timed:
            raise InputError(f"{'the model' if owner == ANYTHING else f'`{owner}`'} has no timers", span)
        if place is not None and place not in timed:
            raise InputError(
                f"`{owner}` has no timers in a place `{place}`{did_you_mean(place, timed)}", span
            )

    def _note(self, span: Span | None, name: str, possible: Iterable[Symbol]) -> None:
        if self._symbols and span:
            possible = list(possible)
            self._symbols.note(span, *(each for each in possible if each.name == name))
            self._symbols.offer(name, possible)

    def _note_place(self, owner: ValuePattern, name: str, span: Span) -> None:
        classes = self._classes_of(owner)
        self._note(span, name, (Symbol("place", p.name, cls.name) for cls in classes for p in cls.places))

    def _note_name(self, name: str, span: Span | None, wanted: Kind = "object") -> None:
        if not (self._symbols and span):
            return
        word, kind = re.split(r"[#\[]", name)[0], wanted
        if wanted == "object" or name not in self._constants:
            if "#" in name.partition("[")[0] or isinstance(self._objects.get(name), OfClass):
                kind = "class"
            elif "[" in name or name in self._objects:
                kind = "object"
        self._symbols.note(span, self._bound.get(name) or Symbol(kind, word))
        self._symbols.offer(name, self._bound.values())

    def _look_up(
        self, name: str, known: dict[str, ValuePattern], what: str, span: Span | None
    ) -> ValuePattern:
        if name in known:
            return known[name]
        class_name, _, number = name.partition("#")
        if number.isdecimal():
            if class_name in self._classes:
                return Equal(created_ref(class_name, int(number)))
            name, what, known = class_name, "class", {name: OfClass(name) for name in self._classes}
        hint = "; the wildcard is `*`" if name == "_" else did_you_mean(name, known)
        raise InputError(f"the model has no {what} `{name}`{hint}", span)

    def _classes_of(self, objects: ValuePattern) -> list[Class]:
        objects = objects.among if isinstance(objects, Variable) else objects
        if isinstance(objects, OfClass):
            names = {objects.name}
        elif isinstance(objects, OfFamily):
            names = {ref.class_name for ref in self._refs.values() if objects.matches(ref)}
        elif isinstance(objects, Equal) and isinstance(objects.value, Ref):
            names = {objects.value.class_name}
        else:
            names = set(self._classes)
        return [cls for cls in self._classes.values() if cls.name in names]
