"""Connects search.rpoo to SQLite's FTS5. The option `fault` plants one that the model alone cannot see."""

from __future__ import annotations

import sqlite3

import rpoo


class Search(rpoo.BaseAdapter):
    quiet_when_idle = True

    def __init__(self, fault: bool = False) -> None:
        self._joint = " + " if fault else " AND "  # The fault: the words are searched as one phrase.

    def reset(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE docs USING fts5(body)")

    def close(self) -> None:
        self._database.close()

    def insert(self, number: int, text: str) -> None:
        with self._database:
            self._database.execute("INSERT INTO docs(rowid, body) VALUES (?, ?)", (number, text))
        self.reply("stored")

    def search(self, words: list[rpoo.Name], weight: int) -> None:
        query = self._joint.join(f'"{word}"' for word in words)
        rows = self._database.execute(
            "SELECT rowid FROM docs WHERE docs MATCH ? ORDER BY bm25(docs, ?), rowid", (query, float(weight))
        )
        self.reply("found", [number for (number,) in rows])

    def optimize(self) -> None:
        with self._database:
            self._database.execute("INSERT INTO docs(docs) VALUES ('optimize')")
        self.reply("optimized")
