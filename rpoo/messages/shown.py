"""The value that a real message shows for a choice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from rpoo.language.domains import Domain, Lists, Members, Records, Tuples
from rpoo.language.values import FALSE, NULL, TRUE, List, Member, Record, Ref, Value, show
from rpoo.messages.json_lines import JsonMessage
from rpoo.messages.message import Message, Name, Term


def shown_value(message: Message, path: Sequence[int | str], domain: Domain) -> Value | None:
    """Read in the domain's kinds, as JSON must be. It may lie outside the domain. None if it is no value."""
    term = _term_at(message, path)
    return term if type(term) is int else _value(term, domain)


def may_show(message: Message, path: Sequence[int | str], values: Sequence[Value]) -> Sequence[Value]:
    """Those that may stand at this place. It is quick, so some may still not match."""
    term = _term_at(message, path)
    if isinstance(values, range):
        return [term] if type(term) is int and term in values else []
    return [value for value in values if _may_be(term, value)]


def _may_be(term: Term, value: Value) -> bool:
    if isinstance(value, int | str):
        return term.text == str(value) if isinstance(term, Name) else term == value
    if isinstance(value, tuple | List) and isinstance(term, list | tuple):
        items = value.items if isinstance(value, List) else value
        return len(term) == len(items) and all(map(_may_be, term, items))
    if isinstance(value, Record) and isinstance(term, dict):
        return all(_may_be(term.get(field), item) for field, item in value.fields)
    if isinstance(value, Member) or (isinstance(value, Ref) and not value.created):
        return not isinstance(term, Name | str) or str(term) == value.name
    return not isinstance(term, bool) or value is not (FALSE if term else TRUE)


def _term_at(message: Message, path: Sequence[int | str]) -> Term:
    """An empty name, which is no value, if the message has no such place."""
    term: Term = message.given if isinstance(message, JsonMessage) else message.arguments
    for key in path:
        if isinstance(term, dict) and isinstance(key, str) and key in term:  # noqa: SIM114 - for mypy
            term = term[key]
        elif isinstance(term, list | tuple) and isinstance(key, int) and key < len(term):
            term = term[key]
        else:
            return Name("")
    return term


def _value(term: Term, domain: Domain) -> Value | None:
    match domain, term:
        case _, None:
            return NULL
        case _, bool():
            return TRUE if term else FALSE
        case Members(members), Name(text) | str(text):
            return next((member for member in members if show(member) == text), None)
        case Tuples(items), list() | tuple() if len(items) == len(term):
            return _values(term, items)
        case Lists(item), list():
            return None if (values := _values(term, [item] * len(term))) is None else List(values)
        case Records(fields), dict() if all(name in term for name, _ in fields):
            values = _values([term[name] for name, _ in fields], [inner for _, inner in fields])
            return values and Record(tuple(zip(dict(fields), values, strict=True)))
    return term if isinstance(term, int | str) else None


def _values(terms: Sequence[Term], domains: Sequence[Domain]) -> tuple[Value, ...] | None:
    values = tuple(map(_value, terms, domains))
    return None if None in values else cast("tuple[Value, ...]", values)
