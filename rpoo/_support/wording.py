"""Words for messages to users, and untrusted text made fit to show: printable, on one line, legal in XML."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from rpoo._support.errors import blanked


def printable(shown: object, most: int | None = None) -> str:
    """With Python's escapes for all that does not print, and with no more than `most` characters kept."""
    text = str(shown)
    if most is not None and len(text) > most:
        tail = most // 4
        text = f"{text[: most - tail]}[... {len(text) - most:,} more characters ...]{text[-tail:]}"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def first_few(items: Sequence[object], most: int, width: int) -> list[str]:
    """At most `most` printable items, the last of which may count the rest."""
    if len(items) <= most:
        return [printable(item, width) for item in items]
    return [*(printable(item, width) for item in items[: most - 1]), f"and {len(items) - most + 1:,} more"]


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def shortened(text: str, width: int = 60) -> str:
    """Text that is fit to quote in a one-line message."""
    return blanked(text[:width]) + "..." * (len(text) > width)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word, or nothing if no known word is near it."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean `{by_folded[near[0]]}`?" if near else ""
