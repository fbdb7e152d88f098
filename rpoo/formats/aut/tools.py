"""Labels as CADP and mCRL2 need them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from rpoo.semantics.labels import INTERNAL_LABELS

Tool = Literal["cadp", "mcrl2"]

_INTERNAL = {"cadp": "i", "mcrl2": "tau"}
# mCRL2 ends a label at its first `"`. A `%` that looks like an escape is escaped, so no two labels merge.
_UNFIT = {
    "cadp": re.compile(r'[^ -~]|"|%(?=[0-9A-Fa-f]{2})'),
    "mcrl2": re.compile(r'"|%(?=[0-9A-Fa-f]{2})'),
}


def labels_for(tool: Tool | None, labels: Sequence[str]) -> Sequence[str]:
    """What the tool cannot read is percent-encoded, as in a URL."""
    if tool is None:
        return labels
    return [
        _INTERNAL[tool] if each in INTERNAL_LABELS else _UNFIT[tool].sub(_encoded, each) for each in labels
    ]


def _encoded(character: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in character[0].encode())
