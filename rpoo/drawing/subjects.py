"""Which picture a file gives. Each kind imports only what it needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from rpoo._support.errors import InputError, Span
from rpoo._support.files import FilePath
from rpoo._support.limits import Limits
from rpoo._support.wording import composed, did_you_mean
from rpoo.drawing.cutting import Window
from rpoo.drawing.picture import Picture
from rpoo.formats.dot import DOT_SUFFIXES
from rpoo.formats.pnml import NET_SUFFIXES
from rpoo.specification.specification import read_specification

_OPTIONS = {
    ".rpoo": ("--class", "--configuration", "--script", "--states", "-D", "--environment"),
    ".aut": ("--states", "--io"),
    ".purpose": (),
    **dict.fromkeys(NET_SUFFIXES, ("--states",)),
    **dict.fromkeys(DOT_SUFFIXES, ("--states", "--silent")),
}


def draw_file(
    path: FilePath,
    window: Window = Window(),
    *,
    class_name: str | None = None,
    configuration: bool = False,
    script: FilePath | None = None,
    states: bool = False,
    io: FilePath | None = None,
    silent: Sequence[str] | None = None,
    constants: Mapping[str, str] = {},
    environment: Sequence[str] = (),
    limits: Limits = Limits(),
) -> Picture:
    """By default a model's classes, a plain net, a purpose, or what an `.aut` file holds."""
    suffix, configuration = Path(path).suffix.lower(), configuration or script is not None
    if suffix == ".scenario":
        raise InputError("this is a scenario; draw its model, with --script", Span(str(path)))
    if suffix not in _OPTIONS:
        raise InputError(f"a file to draw has a name that ends in {', '.join(_OPTIONS)}", Span(str(path)))
    given = {
        "--class": class_name is not None,
        "--script": script,
        "--configuration": configuration,
        "--states": states,
        "--io": io,
        "--silent": silent,
        "-D": constants,
        "--environment": environment,
    }
    for option, value in given.items():
        if value and option not in _OPTIONS[suffix]:
            raise InputError(f"{option} is not for a {suffix} file", Span(str(path)))
    if sum([class_name is not None, configuration, states]) > 1:
        raise InputError(
            "a picture has one subject: give --class, or --states, or --configuration or --script"
        )
    if suffix == ".aut":
        from rpoo.drawing.automata import draw_aut

        return draw_aut(path, window, plain=states, io=io, limits=limits)
    if suffix == ".purpose":
        from rpoo.drawing.purposes import draw_purpose

        return draw_purpose(path, window)
    if suffix in NET_SUFFIXES and not states:
        from rpoo.drawing.nets import draw_pnml_net
        from rpoo.formats.pnml.reader import read_pnml

        return draw_pnml_net(read_pnml(path), window)
    specification = read_specification(
        path, constants=constants, environment=environment, silent=silent or ()
    )
    if states or suffix in DOT_SUFFIXES:
        from rpoo.drawing.spaces import draw_space

        return draw_space(specification, window, limits)
    if configuration:
        from rpoo.drawing.configurations import draw_run

        assert specification.model
        return draw_run(specification.model, script, window)
    from rpoo.drawing.classes import draw_classes
    from rpoo.drawing.nets import draw_class_net

    program = specification.model and specification.model.program
    assert program
    if class_name is None:
        return draw_classes(program, window)
    if (cls := program.classes.get(composed(class_name))) is None:
        known = ", ".join(list(program.classes)[:20]) or "none"
        hint = did_you_mean(class_name, program.classes) or f"; it has {known}"
        raise InputError(f"--class: the model has no class `{class_name}`{hint}")
    return draw_class_net(cls, window)
