"""An `.aut` file, with its own state numbers. Its labels tell what it is."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from rpoo._support.files import FilePath
from rpoo._support.limits import Limits
from rpoo._support.progress import note, warn
from rpoo.drawing.cutting import Window
from rpoo.drawing.labels import GREY, INK
from rpoo.drawing.picture import BLUE, Picture
from rpoo.drawing.states import Caption, StateGraph, Stroke, draw_states, plain_caption
from rpoo.formats.aut.files import reachable_part, read_aut_edges
from rpoo.ioco.generation.dialects import read_test_graph
from rpoo.messages.message import LOCK
from rpoo.messages.tags import DELTA, PASS_LOOP, VERDICT_LOOPS, read_tagged
from rpoo.purposes.automaton import read_automaton
from rpoo.purposes.expressions import OTHERWISE, VERDICTS

_SENT = Stroke("bold", BLUE, "bold: the tester sends")
_SEEN = Stroke(None, INK, "thin: the tester observes")
_QUIET = Stroke("dashed", GREY, "dashed: quiescence", loop_inside=True)
_BYTES_PER_EDGE = 64


def draw_aut(path: FilePath, window: Window, *, plain: bool, io: FilePath | None, limits: Limits) -> Picture:
    """A test graph, a purpose, or else a state space; with `plain`, always the last."""
    graph = _read_as_written(path, limits)
    labels, name = [] if plain else [caption.text for caption in graph.captions], Path(path).name
    if io is not None and PASS_LOOP not in labels:
        warn("--io changes only the picture of a test graph in TESTOR's dialect")
    if PASS_LOOP in labels:
        graph = _testor_graph(graph, read_test_graph(path, io=io, limits=limits).inputs)
    elif any((tagged := read_tagged(text)) and tagged.verdict for text in labels):
        graph = _tgv_graph(graph)
    elif any(map(VERDICTS.get, labels)):
        if "ACCEPT" not in labels:
            note("The label `accept` makes this a purpose; --states draws it as a state space.")
        read_automaton(path)
        return draw_states(replace(_purpose(graph), title=f"Purpose {name}"), window)
    else:
        return draw_states(replace(graph, title=f"State space {name}", deadlocks=True), window)
    legend = ["any other observation is FAIL"]
    return draw_states(replace(graph, title=f"Test graph {name}", legend=legend), window)


def _read_as_written(path: FilePath, limits: Limits) -> StateGraph:
    initial, sources, label_ids, targets, labels = edges = read_aut_edges(path, limits)
    reachable_part(edges, path, limits)  # Only for its limit: it numbers the states anew.
    limits.require(_BYTES_PER_EDGE * len(sources), f"reading {path}")
    states = np.concatenate([[initial], sources, targets])
    states.sort()
    states = states[np.append(True, states[1:] != states[:-1])]
    return StateGraph("", states, initial, sources, label_ids, targets, list(map(plain_caption, labels)))


def _ending(graph: StateGraph, marks: dict[str, str]) -> StateGraph:
    """A state that has an edge with one of these labels is that verdict, and loses its edges."""
    verdicts: dict[int, str] = {}
    for number, caption in enumerate(graph.captions):
        if caption.text in marks:
            verdicts |= dict.fromkeys(graph.sources[graph.label_ids == number].tolist(), marks[caption.text])
    stays = ~np.isin(graph.sources, list(verdicts))
    sources, label_ids, targets = graph.sources[stays], graph.label_ids[stays], graph.targets[stays]
    return replace(graph, sources=sources, label_ids=label_ids, targets=targets, verdicts=verdicts)


def _testor_graph(graph: StateGraph, inputs: frozenset[str]) -> StateGraph:
    captions = [
        Caption(text, _QUIET if text == DELTA else _SENT if text in inputs else _SEEN)
        for text, *_ in graph.captions
    ]
    return replace(_ending(graph, VERDICT_LOOPS), captions=captions)


def _tgv_graph(graph: StateGraph) -> StateGraph:
    """Here verdicts belong to edges, so a state is one only if no other kind of edge touches it."""
    captions = list(map(_tgv_caption, graph.captions))
    decides = np.array([bool(caption.verdict) for caption in captions])[graph.label_ids]
    ordinary = np.concatenate([[graph.initial], graph.sources, graph.targets[~decides]])
    final = decides & ~np.isin(graph.targets, ordinary)
    ends = zip(graph.targets[final].tolist(), graph.label_ids[final].tolist(), strict=True)
    return replace(graph, captions=captions, verdicts={state: captions[by].verdict for state, by in ends})


def _tgv_caption(written: Caption) -> Caption:
    if not (tagged := read_tagged(written.text)):
        return Caption(written.text, Stroke("dotted", GREY, "dotted: no tag"))
    text, is_input, verdict = tagged
    return Caption(text, _QUIET if text == LOCK else _SENT if is_input else _SEEN, verdict or "")


def _purpose(graph: StateGraph) -> StateGraph:
    """The first edge that matches is taken, so a state's edges are numbered if it has several."""
    graph = _ending(graph, {text: text.upper() for text in VERDICTS})
    edges = [
        (s, graph.captions[n].text) for s, n in zip(graph.sources.tolist(), graph.label_ids, strict=True)
    ]
    choices, ranks = Counter(source for source, text in edges if text != OTHERWISE), Counter[int]()
    captions = []
    for source, text in edges:
        if text == OTHERWISE:
            captions.append(Caption(text, Stroke("dashed", GREY, "dashed: any other event")))
        elif choices[source] > 1:
            ranks[source] += 1
            captions.append(Caption(f"({ranks[source]}) {text}", Stroke(meaning="(1) is tried first")))
        else:
            captions.append(Caption(text))
    return replace(graph, captions=captions, label_ids=np.arange(len(edges)))
