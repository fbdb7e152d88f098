"""A run as the page draws it: objects, nets, possible events and the rows of the sequence diagram."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rpoo._support.grouping import grouped
from rpoo._support.wording import printable
from rpoo.drawing.labels import dots
from rpoo.drawing.nets import class_net
from rpoo.language import nodes
from rpoo.language.model import Model
from rpoo.language.values import BLACK, Ref, Value, show
from rpoo.messages.waits import duration_text
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.labels import Action, EventLabel
from rpoo.simulator.describing import (
    change_lines,
    mail_by_receiver,
    object_text,
    timer_texts,
    timers_in,
    times,
    window_text,
)
from rpoo.simulator.obstacles import Obstacles
from rpoo.simulator.samples import open_choices_made
from rpoo.simulator.stepping import Move
from rpoo.simulator.timers import TIME_KINDS, length_of
from rpoo.studio.play import Node, Play
from rpoo.studio.project import Json

MAX_LISTED_EVENTS = 2_000
_LONGEST_ACTION = 80


def objects(model: Model, now: Configuration, before: Configuration) -> list[Json]:
    """With what has changed since `before`, which includes the objects and links that went."""
    changed = {slot.owner for slot in {*now.bags, *before.bags} if now.bag(slot) != before.bag(slot)}
    mail = _mail(now, before)
    alive = set(now.objects)
    return [
        {
            "name": ref.name,
            "class": ref.class_name,
            "created": ref.created,
            "environment": model.classes[ref.class_name].environment,
            "changed": ref in changed,
            "ended": ref not in alive,
            "links": _links(now.links(ref), before.links(ref)),
            "pending": mail.get(ref, []),
            "timers": timer_texts(now, ref),
        }
        for ref in dict.fromkeys([*before.objects, *now.objects])
    ]


def _mail(now: Configuration, before: Configuration) -> dict[Ref, list[Json]]:
    """For an ordered class, in the order of each sender's queue."""
    mail: dict[Ref, list[Json]] = {}
    earlier = Counter(before.pending)
    for receiver, lines in mail_by_receiver(now).items():
        for message, count in ((message, count) for line, count in lines for message in line):
            earlier[message] -= count
            text = times(count, message.name + show(message.arguments))
            entry = {"text": text, "count": count, "sender": message.sender.name}
            mail.setdefault(receiver, []).append(entry | {"fresh": earlier[message] < 0})
    return mail


def _links(now: list[Ref], before: list[Ref]) -> list[Json]:
    kept = [{"to": ref.name, "change": "" if ref in before else "made"} for ref in now]
    return kept + [{"to": ref.name, "change": "dropped"} for ref in before if ref not in now]


def events(play: Play, moves: Sequence[Move]) -> list[Json]:
    taken = {text for text, _ in play.here.children}
    return [
        _event(play, move) | {"taken": str(move.event.label) in taken} for move in moves[:MAX_LISTED_EVENTS]
    ]


def _event(play: Play, move: Move) -> Json:
    label, crossing = move.event.label, play.boundary.crossing(move.event.label)
    main = [label.actions[at] for at in _drawn(label)]
    changes = change_lines(*move.change()) if move.has_twin else []
    details = [*map(_addressed, main[1:]), *(" ".join(line.split()) for line in changes)]
    kind = "internal" if not crossing else "input" if crossing[0].is_input else "output"
    return {
        "label": str(label),
        "rank": move.rank,
        "object": "Time" if label.is_wait else label.actions[0].actor.name,
        "title": _addressed(main[0]),
        "detail": "\n".join(details),
        "avoid": str(main[0]),
        "open": any(open_choices_made(move.event)),
        "kind": "time" if main[0].kind in TIME_KINDS else kind,
    }


def rows(play: Play, node: Node) -> list[Json]:
    return [_row(play, node, at) for at in _drawn(node.label)]


def _row(play: Play, node: Node, at: int) -> Json:
    action = node.label.actions[at]
    is_arrow = action.kind in ("send", "call", "new")
    ends = () if node.label.is_wait else (action.actor, action.other if is_arrow else action.actor)
    return {
        "node": node.number,
        "step": node.depth,
        "action": at,
        "kind": action.kind,
        "text": _text(action),
        "label": str(node.label),
        "ends": [[ref.name, ref.class_name in play.boundary.environment] for ref in ends],
    }


def _drawn(label: EventLabel) -> list[int]:
    """Receives and unlinks get a row only in an event that has nothing else."""
    telling = [at for at, action in enumerate(label.actions) if action.kind not in ("receive", "unlink")]
    return telling or list(range(len(label.actions)))


def _text(action: Action) -> str:
    if action.kind == "wait":
        return f"wait {duration_text(length_of(action))}"
    if action.kind in ("send", "call", "receive"):
        return "receive " * (action.kind == "receive") + action.name + show(action.arguments)
    return str(action).removeprefix(f"{action.actor.name}:")


def _addressed(action: Action) -> str:
    text = printable(_text(action), _LONGEST_ACTION)
    return text + f" →\N{NO-BREAK SPACE}{action.other.name}" * (action.kind in ("send", "call"))


def net(play: Play, ref: Ref, cls: nodes.Class, moves: Sequence[Move]) -> Json:
    now, model = play.configuration, play.run.model
    places, transitions, arcs = ([], [], []) if play.run.objects_only else class_net(cls)
    runnable = {each.name: each for each in model.classes[ref.class_name].transitions}
    obstacles = Obstacles(model, now, ref)
    here = (move for move in moves if move.source == now)
    firing = grouped((t.name, move) for move in here for actor, t in move.event.transitions if actor is ref)
    return {
        "name": ref.name,
        "heading": object_text(now, ref),
        "places": [{"name": place.name, "tokens": _tokens(now, ref, place.name)} for place in places],
        "transitions": [
            {
                "name": each.name,
                "text": [*each.guards, *each.actions],
                "events": events(play, firing.get(each.name, [])),
                "why": "" if each.name in firing else f"it {obstacles.why_not(runnable[each.name])}",
            }
            for each in transitions
        ],
        "arcs": [arc._asdict() for arc in arcs],
    }


def _tokens(configuration: Configuration, ref: Ref, place: str) -> list[str]:
    """Those whose timers run come first."""
    ordinary, texts = Counter(configuration.tokens(ref, place)), []
    for timer, count in timers_in(configuration, ref, place).items():
        ordinary[timer.token] -= count
        texts.append(f"{_copies(timer.token, count)}, due {window_text(timer)}")
    return texts + [_copies(token, count) for token, count in ordinary.items() if count]


def _copies(token: Value, count: int) -> str:
    return (dots(count) or times(count, "●")) if token == BLACK else times(count, show(token))
