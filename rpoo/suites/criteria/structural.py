"""What each criterion asks to cover, and which edges pass each element."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rpoo._native.arrays import Ids, Offsets, offsets_of, row_numbers
from rpoo._support.errors import InputError, Span
from rpoo._support.grouping import grouped
from rpoo._support.limits import Limits
from rpoo._support.progress import progress
from rpoo.graphs.paths import NONE, WeightedGraph, paired, rows_of
from rpoo.ioco.compiled.automaton import CompiledAutomaton
from rpoo.ioco.compiled.product import Product
from rpoo.language.model import Model
from rpoo.semantics.configuration import Configuration
from rpoo.semantics.events import Event, attempts, successors
from rpoo.semantics.labels import EventLabel
from rpoo.semantics.objects import initial_configuration
from rpoo.specification.view import SILENT, UNFINISHED, View, unfold
from rpoo.statespace.encoding import in_packed_order
from rpoo.statespace.explorer import StateSpace
from rpoo.statespace.lts import Lts
from rpoo.suites.cases.lazy_game import MESSAGE
from rpoo.suites.planning.game import Game
from rpoo.suites.planning.run_graph import Marks
from rpoo.suites.suite import Paths

NEVER_FIRES = "never fires"

_BYTES_PER_PAIR = 400

_Groups = dict[frozenset[str], int]


class Structure(NamedTuple):
    """A criterion on the state space. The mark of an edge of `lts` is its number."""

    lts: Lts
    view: View
    origin: Ids | None
    """If `lts` is not the state space itself, the state behind each of its own."""
    marks: Marks
    elements: Sequence[str]
    impossible: Mapping[int, str] = {}
    first_lock: int = NONE
    """If a LOCK can pass elements: the mark of state 0's, which those of the other states follow."""


def states(suspension: CompiledAutomaton, _limits: Limits) -> Structure:
    lts = suspension.lts
    marks = single_marks(np.append(lts.targets, 0), np.append(event_delays(suspension)[lts.label_ids], 0))
    names = Paths(np.arange(lts.states)[:, None].tolist(), lts.labels)
    return Structure(lts, suspension.view, None, marks._replace(at_start=lts.transitions), names)


def edges(suspension: CompiledAutomaton, _limits: Limits) -> Structure:
    lts = suspension.lts
    marks = single_marks(np.arange(lts.transitions, dtype=np.int32), event_delays(suspension)[lts.label_ids])
    names = Paths(np.stack([row_numbers(lts.offsets), lts.label_ids, lts.targets], 1).tolist(), lts.labels)
    return Structure(lts, suspension.view, None, marks, names)


def edge_pairs(suspension: CompiledAutomaton, limits: Limits) -> Structure:
    lts, delays = suspension.lts, event_delays(suspension)
    sources, edges = row_numbers(lts.offsets), np.arange(lts.transitions, dtype=np.int32)
    # The line graph: its state `e + 1` is the target of edge `e`, reached by that edge.
    origin = np.append(np.int32(0), lts.targets)
    degrees = np.diff(lts.offsets)[origin]
    limits.require(int(degrees.sum()) * _BYTES_PER_PAIR, f"listing {degrees.sum():,} pairs of edges")
    rows, seconds = rows_of(lts.offsets, origin)
    line = Lts(offsets_of(degrees), lts.label_ids[seconds], edges[seconds] + 1, lts.labels)
    first, second = rows[rows > 0] - 1, seconds[rows > 0]
    columns = [
        sources[first],
        *(row[edge] for edge in (first, second) for row in (lts.label_ids, lts.targets)),
    ]
    marks = Marks(offsets_of(rows > 0), np.arange(len(first), dtype=np.int32), delays[line.label_ids])
    names = Paths(np.stack(columns, 1).tolist(), lts.labels)
    view = unfold(line, suspension.specification.event_views(suspension.space), limits)
    if suspension.specification.is_timed and isinstance(suspension.space, StateSpace):
        view = view.with_time([each.replaces_lock for each in suspension.space.events])
    return Structure(line, view, origin, marks, names)


def single_marks(elements: Ids, delays: Ids) -> Marks:
    return Marks(np.arange(len(elements) + 1), elements.astype(np.int32), delays.astype(np.int32))


def event_delays(suspension: CompiledAutomaton) -> Ids:
    """For each label of the state space, how many messages follow its first."""
    events = suspension.specification.event_views(suspension.space)
    messages = [sum(message.text is not None for run in event.runs for message in run) for event in events]
    return np.array([max(0, count - 1) for count in messages], np.int32)


def transitions(suspension: CompiledAutomaton, _limits: Limits) -> Structure:
    model = suspension.specification.runnable
    if model is None:
        raise InputError(
            "--cover transitions is for a model's nets or a plain net; "
            "on a transition system, use --cover edges",
            Span(suspension.specification.path),
        )
    return _by_transitions(suspension, model, {name: [name] for name in model.transitions})


def requirements(suspension: CompiledAutomaton, _limits: Limits) -> Structure:
    model = suspension.specification.model
    if not (model and model.requirements):
        raise InputError(
            '--cover requirements needs a model in which some transition has `covers "NAME"`',
            Span(suspension.specification.path),
        )
    return _by_transitions(suspension, model, model.requirements)


def _by_transitions(
    suspension: CompiledAutomaton, model: Model, passing: Mapping[str, list[str]]
) -> Structure:
    """`passing` has, for each element, the transitions of which any will do."""
    space, lts, names = suspension.space, suspension.lts, list(passing)
    groups: _Groups = {}
    group = _net_groups(model, lts, groups) if isinstance(space, Lts) else _model_groups(model, space, groups)
    numbers = grouped((each, number) for number, some in enumerate(passing.values()) for each in some)
    rows = [sorted({number for name in fired for number in numbers.get(name, ())}) for fired in groups]
    listed = np.array([number for row in rows for number in row], np.int32)
    sizes = np.array(list(map(len, rows)), np.int64)
    elements = listed[rows_of(offsets_of(sizes), group)[1]]
    never = dict.fromkeys(np.setdiff1d(np.arange(len(names)), elements).tolist(), NEVER_FIRES)
    if suspension.unexplored is not None:
        never = {}
    marks = Marks(offsets_of(sizes[group]), elements, event_delays(suspension)[lts.label_ids])
    return Structure(lts, suspension.view, None, marks, names, never)


def _model_groups(model: Model, space: StateSpace, groups: _Groups) -> Offsets:
    """For each edge, the number in `groups` of the transitions that give it."""
    lts = space.lts
    of_label = [
        groups.setdefault(next(iter(ways)), len(groups)) if len(ways) == 1 else NONE for ways in space.firings
    ]
    group = np.array(of_label, np.int64)[lts.label_ids]
    # Where several sets of transitions give one label, only the semantics can tell them apart.
    doubtful = np.flatnonzero(group == NONE)
    for done, (edge, source) in enumerate(zip(doubtful, row_numbers(lts.offsets)[doubtful], strict=True)):
        if done % 1000 == 0:
            progress(f"telling transitions apart, at {done:,} of {len(doubtful):,} edges")
        before, after = space.configuration(int(source)), space.configuration(lts.targets.item(edge))
        actions = space.events[lts.label_ids[edge]].actions
        fired = [
            event.transition_names
            for event in attempts(model, before, actions[0].actor)
            if isinstance(event, Event)
            and event.label.actions == actions
            and before.after(event.effect) == after
        ]
        group[edge] = groups.setdefault(frozenset().union(*fired), len(groups))
    return group


def _net_groups(net: Model, lts: Lts, groups: _Groups) -> Offsets:
    """The same for a PNML net, whose states come without their markings. A label may end in a binding."""
    named = grouped((each.label + "(" * bool(each.binding), name) for name, each in net.transitions.items())
    starts = ({label, *(label[: at + 1] for at, c in enumerate(label) if c == "(")} for label in lts.labels)
    givers = [frozenset(name for start in each for name in named.get(start, ())) for each in starts]
    if all(len(each) == 1 for each in givers):
        return np.array([groups.setdefault(each, len(groups)) for each in givers], np.int64)[lts.label_ids]
    group = np.zeros(lts.transitions, np.int64)
    # Some share a label, so the net runs again. Only their order tells which event is which edge.
    due, seen = deque([(0, initial_configuration(net))]), {0}
    while due:
        state, marking = due.popleft()
        if state % 1000 == 0:
            progress(f"telling transitions apart, at {len(seen):,} of {lts.states:,} states")
        if not (edges := range(lts.offsets[state], lts.offsets[state + 1])):
            continue  # It may be unexplored.
        fired: dict[tuple[EventLabel, Configuration], set[str]] = {}
        for event, after in successors(net, in_packed_order(marking)):
            fired.setdefault((event.label, after), set()).update(event.transition_names)
        for edge, ((_, after), names) in zip(edges, fired.items(), strict=True):
            group[edge] = groups.setdefault(frozenset(names), len(groups))
            if (target := lts.targets.item(edge)) not in seen:
                seen.add(target)
                due.append((target, after))
    return group


def edges_begun(structure: Structure, product: Product) -> Ids:
    """For each edge of a product of the structure's view, the edge of `lts` that it begins, or NONE."""
    view = structure.view
    # An event's steps lie together, and the last of them finishes it.
    finished = np.where(view.steps.event == UNFINISHED, len(structure.lts.labels), view.steps.event)
    is_first = np.diff(np.minimum.accumulate(finished[::-1])[::-1], prepend=NONE) > 0
    opening = view.offsets[structure.lts.states]
    begun = np.full(len(view.targets), NONE, np.int32)
    begun[:opening] = np.cumsum(is_first[view.step_ids[:opening]]) - 1

    # The product keeps the order of a state's edges, but for the silent ones, which come first.
    is_visible = view.steps.label[view.step_ids] != SILENT
    begun = begun[np.argsort(paired(row_numbers(view.offsets), is_visible), kind="stable")]
    expanded = product.pairs[np.diff(product.offsets) > 0, 0]
    marked = np.full(len(product.targets), NONE, np.int32)
    is_silence = product.label_ids == len(view.labels)
    if view.tick is not None:  # Each LOCK is followed by the tick as a loop.
        is_silence |= np.roll(is_silence, 1)
    marked[~is_silence] = begun[rows_of(view.offsets, expanded)[1]]
    if structure.first_lock != NONE:
        states = product.pairs[row_numbers(product.offsets), 0]
        locks = is_silence & (states < structure.lts.states)
        marked[locks] = structure.first_lock + states[locks]
    return marked


class Observed(NamedTuple):
    """A criterion on traces. Each move of the game has a mark."""

    game: Game
    marked: Ids
    marks: Marks
    elements: list[str]


def messages(game: Game, suspension: CompiledAutomaton) -> Observed:
    names = list(map(str, suspension.view.labels))
    marks = single_marks(np.arange(len(names), dtype=np.int32), np.zeros(len(names), np.int32))
    return Observed(game, np.where(game.label_ids < len(names), game.label_ids, NONE), marks, names)


def responses(game: Game, suspension: CompiledAutomaton) -> Observed:
    """Each message, and each output right after each input that is sent with no race.

    The new game has a copy of a position for each such input that leads to it.
    """
    graph, is_input = game.graph, suspension.is_input[game.label_ids]
    asks = is_input & (game.kinds == MESSAGE)
    copies, copy = np.unique(paired(graph.targets, game.label_ids)[asks], return_inverse=True)
    original = np.append(np.arange(graph.nodes), copies >> 32)
    asked = np.append(np.full(graph.nodes, NONE), copies % 2**32)
    targets = graph.targets.copy()
    targets[asks] = graph.nodes + copy
    sources, moves = rows_of(graph.offsets, original)
    wider = WeightedGraph(sources, targets[moves], graph.costs[moves], graph.final[original])
    game = Game(
        wider, game.label_ids[moves], game.kinds[moves], game.state[original], game.set[original], game.tick
    )

    _, marked, marks, names = messages(game, suspension)
    answers = (asked[sources] != NONE) & ~is_input[moves] & (marked != NONE)
    pairs, pair = np.unique(paired(asked[sources], marked)[answers], return_inverse=True)
    marked[answers] = len(names) + pair
    both = np.stack([pairs % 2**32, len(names) + np.arange(len(pairs))], 1)
    marks = Marks(
        offsets_of([1] * len(names) + [2] * len(pairs)),
        np.concatenate([marks.elements, both.ravel()], dtype=np.int32),
        np.zeros(len(names) + len(pairs), np.int32),
    )
    names += [f"{names[key >> 32]} then {names[key % 2**32]}" for key in pairs.tolist()]
    return Observed(game, marked, marks, names)
