"""A model's mutants, each of which is one change of its text."""

from __future__ import annotations

import difflib
import hashlib
import json
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.progress import progress
from rpoo.language.loader import load_model, load_sources
from rpoo.language.model import Model
from rpoo.language.source import REPEATED, ModelSources
from rpoo.mutation.edits import Change
from rpoo.mutation.machine_mutants import MachineSubject
from rpoo.mutation.mutant import Mutant
from rpoo.mutation.operators import changes
from rpoo.specification.specification import Specification, read_specification

__all__ = ["ModelSubject", "Mutant", "Subject", "mutants", "read_subject", "subject_of"]


@dataclass(frozen=True)
class ModelSubject(ModelSources):
    """The model that mutants are made of."""

    uioco: bool = False
    """Whether to judge by uioco even if the model conforms to itself by ioco."""
    tick: int | None = None
    """For a timed model, in milliseconds. None stands for that of its default suite."""

    @cached_property
    def digest(self) -> str:
        """The same wherever the files are kept."""
        texts = [text for _, text in self.files if text != REPEATED]
        content = [texts, self.constants, self.environment, self.uioco, *filter(None, [self.tick])]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def load(self, mutant: Mutant | None = None) -> Model:
        texts = self.texts
        if mutant:
            text = texts[mutant.file]
            texts[mutant.file] = text[: mutant.start] + mutant.text + text[mutant.end :]
        sources = replace(self, files=tuple(zip(dict(self.files), texts.values(), strict=True)))
        return load_sources(sources, relations=False)  # A mutant may lack a message that one names.

    def specification(self) -> Specification:
        return read_specification(self.load(), tick=self.tick)


Subject = ModelSubject | MachineSubject


def read_subject(
    path: FilePath, *, constants: Mapping[str, str] = {}, environment: Iterable[str] = (), uioco: bool = False
) -> ModelSubject:
    if Path(path).suffix.lower() != ".rpoo":
        raise InputError(
            "mutants are made of a model, whose name ends in .rpoo, or of a .dot or .aut file",
            Span(str(path)),
        )
    return subject_of(load_model(path, constants=constants, environment=environment), uioco)


def subject_of(model: Model, uioco: bool = False) -> ModelSubject:
    if not (model.program and any(cls.environment for cls in model.classes.values())):
        raise InputError(
            "this model has no environment class, so no test can tell it from a mutant; "
            "write `environment class`, or give --environment CLASS",
            Span(model.path),
        )
    sources = model.program.sources
    return ModelSubject(sources.path, sources.files, sources.constants, sources.environment, uioco)


def mutants(subject: Subject, sample: int | None = None, seed: int = 0) -> list[Mutant]:
    """All that differ from each other and load, in the order of the text; or a random sample of them."""
    if isinstance(subject, MachineSubject):
        return subject.mutants(sample, seed)
    candidates = list(_candidates(subject))
    if sample is not None:
        random.Random(seed).shuffle(candidates)
    chosen = islice(_loading(subject, candidates), sample)
    return sorted(chosen, key=lambda mutant: int(mutant.id[1:]))


def _candidates(subject: ModelSubject) -> Iterator[Mutant]:
    ranks = {name: rank for rank, name in enumerate(subject.texts)}
    seen = {_fingerprint(name, text) for name, text in subject.texts.items()}
    found = sorted(
        changes(subject.load()), key=lambda each: (ranks[each.at.source.name], (each.focus or each.at).start)
    )
    for number, change in enumerate(found, 1):
        source, start, end = change.at
        mark = _fingerprint(source.name, source.text[:start] + change.text + source.text[end:])
        if mark not in seen:
            seen.add(mark)
            line = (change.focus or change.at).span.line
            yield Mutant(
                f"m{number}", line, change.operator, _diff(change), source.name, start, end, change.text
            )


def _fingerprint(name: str, text: str) -> tuple[str, bytes]:
    return name, hashlib.sha256(" ".join(text.split()).encode()).digest()


def _loading(subject: ModelSubject, candidates: list[Mutant]) -> Iterator[Mutant]:
    for number, mutant in enumerate(candidates):
        progress(f"making mutant {number + 1:,} of {len(candidates):,}")
        try:
            subject.load(mutant)
        except InputError:
            continue
        yield mutant


def _diff(change: Change) -> str:
    source, start, end = change.at
    before, after = source.text[:start].rpartition("\n")[2], source.text[end:].partition("\n")[0]
    sides = ("-", before + change.at.text + after), ("+", before + change.text + after)
    if change.focus:  # Most of the lines between its changes stay as they are.
        old, new = ([line.strip() for line in text.split("\n")] for _, text in sides)
        lines = islice(difflib.unified_diff(old, new, n=0), 2, None)
        return "\n".join(f"{line[0]} {line[1:]}".rstrip() for line in lines if line[0] in "-+")
    return "\n".join(f"{sign} {line.strip()}".rstrip() for sign, text in sides for line in text.split("\n"))
