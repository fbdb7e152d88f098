"""Configurations, and the changes between them, as lines for people."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import cast

from rpoo._support.wording import counted
from rpoo.language.model import Model
from rpoo.language.values import BLACK, Ref, show
from rpoo.messages.waits import duration_text
from rpoo.semantics.configuration import Bag, Configuration, PendingMessage, Slot, as_message
from rpoo.semantics.labels import Action, as_on_an_arc
from rpoo.semantics.timers import Timer, running

_LISTED = 6


def listed(items: Iterable[str]) -> str:
    texts = list(items)
    rest = f" and {len(texts) - _LISTED:,} more" if len(texts) > _LISTED else ""
    return ", ".join(texts[:_LISTED]) + rest


def message_text(message: PendingMessage) -> str:
    return f"`{message.name}{show(message.arguments)}` from `{message.sender.name}`"


def mail_by_receiver(configuration: Configuration) -> dict[Ref, list[tuple[list[PendingMessage], int]]]:
    """Each message with its number of copies, but those for an ordered class as each sender's queue."""
    mail: dict[Ref, list[tuple[list[PendingMessage], int]]] = {}
    for message, count in configuration.pending.items():
        if message.queue not in configuration.bags:
            mail.setdefault(message.receiver, []).append(([message], count))
    for slot in configuration.bags:
        if slot.kind == "queue":
            mail.setdefault(slot.owner, []).append((configuration.in_line(slot), 1))
    return mail


def configuration_lines(model: Model, configuration: Configuration, only: Ref | None = None) -> list[str]:
    """Each object with its links, its marked places, its timers and the messages pending for it."""
    mail, lines = mail_by_receiver(configuration), []
    for ref in configuration.objects:
        if only not in (None, ref):
            continue
        lines.append(object_text(configuration, ref))
        if links := configuration.links(ref):
            lines.append(f"  links to {', '.join(link.name for link in links)}")
        for place in model.classes[ref.class_name].places:
            if tokens := configuration.tokens(ref, place.name):
                lines.append(f"  {place.name}: {tokens_text(tokens)}")
        lines += [f"  timer {text}" for text in timer_texts(configuration, ref)]
        for messages, count in mail.get(ref, []):
            lines.append(f"  pending {', then '.join(_pending(each, count) for each in messages)}")
    return lines


def change_lines(before: Configuration, after: Configuration) -> list[str]:
    """What went (`-`) and came (`+`): objects, then tokens, timers, links and messages."""
    lines: dict[str, list[str]] = {"life": [], "place": [], "timer": [], "links": [], "mailbox": []}
    for slot in {**before.bags, **after.bags}:
        if (
            before.bag(slot) == after.bag(slot)
            or slot.kind == "queue"
            or (slot.kind in ("place", "timer") and not after.bag(Slot(slot.owner, "life")))
        ):
            continue
        old, new = Counter(before.bag(slot)), Counter(after.bag(slot))
        for sign, holder, items in (("-", before, old - new), ("+", after, new - old)):
            if items:
                lines[slot.kind] += [f"{sign} {line}" for line in _item_lines(holder, slot, items)]
    return [line for group in lines.values() for line in group]


def _item_lines(configuration: Configuration, slot: Slot, items: Bag) -> list[str]:
    if slot.kind == "life":
        return [f"object  {object_text(configuration, slot.owner)}"]
    if slot.kind == "place":
        return [f"token   {slot.owner.name}.{slot.name}: {tokens_text(items)}"]
    if slot.kind == "timer":
        return [f"timer   {slot.owner.name}.{text}" for text in _timer_texts(slot, items)]
    if slot.kind == "links":
        return [f"link    {slot.owner.name} -> {show(target)}" for target in items]
    return [f"message {_pending(as_message(slot, item), count)}" for item, count in items.items()]


def object_text(configuration: Configuration, ref: Ref) -> str:
    return f"{ref.name} = {ref.class_name}{show(configuration.arguments(ref))}"


def tokens_text(tokens: Bag) -> str:
    if BLACK in tokens:
        return counted(tokens[BLACK], "token")
    return ", ".join(times(count, show(token)) for token, count in tokens.items())


def timers_in(configuration: Configuration, ref: Ref, place: str) -> dict[Timer, int]:
    slot = Slot(ref, "place", place)
    return {timer: count for each, timer, count in running(configuration) if each.place == slot}


def _timers(bag: Bag) -> dict[Timer, int]:
    return {Timer(*cast(Timer, item)): count for item, count in bag.items()}


def timer_texts(configuration: Configuration, ref: Ref) -> list[str]:
    slots = (slot for slot in configuration.bags if slot.kind == "timer" and slot.owner is ref)
    return [text for slot in slots for text in _timer_texts(slot, configuration.bag(slot))]


def _timer_texts(slot: Slot, bag: Bag) -> list[str]:
    return [
        f"{slot.name}{as_on_an_arc(timer.token)}: {times(count, f'due {window_text(timer)}')}"
        for timer, count in _timers(bag).items()
    ]


def window_text(timer: Timer) -> str:
    """When its token becomes due."""
    earliest, latest = duration_text(timer.earliest), duration_text(timer.latest)
    if not timer.earliest:
        return f"within {latest}" if timer.latest else "now"
    return f"in {earliest}" if earliest == latest else f"in {earliest} to {latest}"


def _pending(message: PendingMessage, count: int) -> str:
    return times(count, str(Action("send", *message)))


def times(count: int, text: str) -> str:
    return text if count == 1 else f"{count} * {text}"
