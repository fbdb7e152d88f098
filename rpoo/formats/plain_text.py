"""Untrusted text, made fit to show. What comes out is printable, on one line, and legal in XML."""

from __future__ import annotations

from collections.abc import Sequence


def printable(text: str, most: int | None = None) -> str:
    """With Python's escapes for all that does not print, and with no more than `most` characters kept."""
    if most is not None and len(text) > most:
        tail = most // 4
        text = f"{text[: most - tail]}[... {len(text) - most:,} more characters ...]{text[-tail:]}"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def first_few(items: Sequence[str], most: int, width: int) -> list[str]:
    """At most `most` printable items, the last of which may count the rest."""
    if len(items) <= most:
        return [printable(item, width) for item in items]
    return [*(printable(item, width) for item in items[: most - 1]), f"and {len(items) - most + 1:,} more"]
