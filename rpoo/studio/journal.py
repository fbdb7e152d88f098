"""All that has changed a tab, in order. A restarted studio rebuilds the tab from the page's copy.

So an action may depend only on its arguments, on its tab and on `Tab.chance`, and writes only by `Tab.save`.
"""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from rpoo.language.source import ModelSources


class Acted(Struct, tag=True):
    action: str
    arguments: dict[str, Any]
    seed: int
    failed: bool = False


class Edited(Struct, tag=True):
    sources: ModelSources | None
    """Those of the last model that had no errors."""
    error: str


class Ended(Struct, tag=True):
    """A job is never run again: it may take long, or drive a real system."""

    product: str
    remarks: str
    result: str = ""
    files: dict[str, bytes] | None = {}
    """Compressed. None if they are too large to keep."""


Entry = Acted | Edited | Ended
