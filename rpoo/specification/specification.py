"""Reading a specification of any kind, with the side files that say how the tester sees it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath, TextFile, kept
from rpoo._support.progress import warn
from rpoo.formats.dot import DOT_SUFFIXES
from rpoo.formats.pnml import NET_SUFFIXES
from rpoo.formats.side_files import read_hide, read_io, read_rename
from rpoo.formats.unmatched import SideFiles
from rpoo.language.model import Model
from rpoo.language.source import ModelSources
from rpoo.specification.boundary import Boundary
from rpoo.specification.kinds import LtsSpecification, ModelSpecification, NetSpecification, Specification
from rpoo.specification.sources import PlainSources, Sources
from rpoo.statespace.lts import Lts

__all__ = ["Specification", "is_dot", "load_specification", "read_specification", "require_fit_options"]


def read_specification(
    source: Model | Lts | FilePath,
    *,
    constants: Mapping[str, str] = {},
    environment: Collection[str] = (),
    io: FilePath | None = None,
    hide: FilePath | None = None,
    rename: FilePath | None = None,
    silent: Collection[str] = (),
    atomic: bool = False,
    tick: int | None = None,
) -> Specification:
    """Read a model, a net or a machine, and the side files. An `.aut` file is read when it is explored.

    Only a timed model gets the `tick`, which is in milliseconds.
    """
    io_file, hide_file, rename_file = (None if each is None else kept(each) for each in (io, hide, rename))
    side = SideFiles(
        read_rename(rename_file) if rename_file else None,
        read_hide(hide_file) if hide_file else None,
        read_io(io_file) if io_file else None,
    )

    def boundary(model: Model | None = None) -> Boundary:
        return replace(
            Boundary.of(model) if model else Boundary(),
            rename=side.rename.apply if side.rename else None,
            hides=side.hide.selects if side.hide else None,
            is_input=side.io.selects if side.io else None,
            atomic=atomic,
            side_files=side,
        )

    require_fit_options(source, constants=constants, environment=environment, silent=silent)
    if not isinstance(source, Model | Lts) and Path(str(source)).suffix.lower() == ".rpoo":
        from rpoo.language.loader import open_model

        source = open_model(source, constants=constants, environment=environment)
    if isinstance(source, Model):
        program, tick = source.program, tick if source.is_timed else None
        sources = Sources(program.sources, io_file, hide_file, rename_file, atomic) if program else None
        return ModelSpecification(source.path, boundary(source), source, sources=sources, tick=tick)
    path, lts = ("<Lts>", source) if isinstance(source, Lts) else (str(source), None)
    suffix = Path(path).suffix.lower()
    if lts is None and suffix not in (".aut", *NET_SUFFIXES, *DOT_SUFFIXES):
        raise InputError(
            "a specification's name ends in .rpoo (a model) or .aut (a transition system), "
            "or in .pnml or .xml (a net), or in .dot or .gv (a machine)",
            Span(path),
        )
    if atomic:
        warn(f"--atomic changes nothing here: each label of {_kind(suffix)} is one message", Span(path))
    if suffix in NET_SUFFIXES and not isinstance(source, Lts):
        from rpoo.formats.pnml.net import net_model
        from rpoo.formats.pnml.reader import read_pnml
        from rpoo.formats.pnml.xml_tree import kept_xml

        net = read_pnml(file := kept_xml(source))
        sources = Sources(
            ModelSources(path, ((path, file.text),)), io_file, hide_file, rename_file, is_net=True
        )
        return NetSpecification(path, boundary(), net_model(net), net.labels, sources=sources)
    if is_dot(source):
        from rpoo.formats.dot.reader import read_dot

        lts = read_dot(source, silent).lts()
    return LtsSpecification(path, boundary(), lts)


def require_fit_options(
    source: Model | Lts | FilePath,
    *,
    constants: Mapping[str, str],
    environment: Collection[str],
    silent: Collection[str],
) -> None:
    if silent and not is_dot(source):
        raise InputError("--silent is for a machine in a .dot file; for other specifications, use --hide")
    if (constants or environment) and not isinstance(source, Model):
        path = "<Lts>" if isinstance(source, Lts) else str(source)
        if (suffix := Path(path).suffix.lower()) != ".rpoo":
            raise InputError(f"-D and --environment are for models, and this is {_kind(suffix)}", Span(path))


def _kind(suffix: str) -> str:
    return "a net" if suffix in NET_SUFFIXES else "a transition system"


def is_dot(source: Model | Lts | FilePath) -> TypeGuard[FilePath]:
    return not isinstance(source, Model | Lts) and Path(source).suffix.lower() in DOT_SUFFIXES


def load_specification(sources: Sources | PlainSources) -> Specification:
    """It reads no file."""
    if isinstance(sources, PlainSources):
        return LtsSpecification(
            "", Boundary(is_input=sources.inputs.__contains__), Lts.of(sources.transitions)
        )

    from rpoo.language.loader import load_sources

    if sources.is_net and Path(sources.main.path).suffix.lower() not in NET_SUFFIXES:
        raise InputError("this is not the name of a net", Span(sources.main.path))
    source = TextFile(*sources.main.files[0]) if sources.is_net else load_sources(sources.main)
    return read_specification(
        source, io=sources.io, hide=sources.hide, rename=sources.rename, atomic=sources.atomic
    )
