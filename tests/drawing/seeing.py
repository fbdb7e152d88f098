"""What a rendered picture shows."""

from typing import NamedTuple
from xml.etree import ElementTree


class Arrow(NamedTuple):
    """Its ends are told by their first lines."""

    tail: str
    head: str
    lines: tuple[str, ...]
    looks: str


def _lines(group):
    return tuple(text.text.replace("\N{NO-BREAK SPACE}", " ").strip() for text in group.findall("{*}text"))


def _looks(group):
    dashed = any("stroke-dasharray" in shape.attrib for shape in group)
    bold = any(shape.get("stroke-width") for shape in group)
    heads = {1: "head", 2: "heads"}.get(len(group.findall("{*}polygon")), "")
    ring = "ring" if group.findall("{*}ellipse") else ""
    return " ".join(filter(None, ["dashed" * dashed, "bold" * bold, heads, ring]))


class Seen:
    def __init__(self, svg, err):
        self.err = err
        top = ElementTree.fromstring(svg).find("{*}g")
        self.caption = _lines(top)
        groups = [(g.get("class"), g.findtext("{*}title"), g) for g in top.iterfind(".//{*}g")]
        self.frames = [_lines(group) for kind, _, group in groups if kind == "cluster"]
        nodes = {name: _lines(group) for kind, name, group in groups if kind == "node"}
        self.nodes = sorted(lines for lines in nodes.values() if lines)
        self.arrows = sorted(
            Arrow(*(nodes[end][0] for end in name.split("->")), _lines(group), _looks(group))
            for kind, name, group in groups
            if kind == "edge" and not name.startswith("start->")
        )
        self.text = " ".join(" ".join(lines) for lines in [*self.nodes, *(a.lines for a in self.arrows)])
