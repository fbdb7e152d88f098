"""How long the language server takes from an edit until the editor has its diagnostics."""

from __future__ import annotations

import asyncio
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.measuring import ROOT, RPOO, Goal, Row, require

LINES, EDITS = 2_000, 10
BETWEEN_KEYS = 0.15


def model_text() -> str:
    """Copies of the classes of `courier`, all in one file, with its system and its property."""
    classes, rest = (ROOT / "models" / "courier.rpoo").read_text(encoding="utf-8").split("system {")
    names = re.compile(r"\b(?:Base|Agent|Host|User|HOSTS|AGENTS)\b")
    copies = (names.sub(rf"\g<0>{n or ''}", classes) for n in range(LINES // classes.count("\n") + 1))
    return f"{''.join(copies)}system {{{rest}"


async def _milliseconds(file: Path, texts: list[tuple[str, int]]) -> list[tuple[float, float]]:
    """Wall time and the server's CPU time for each text in turn, which must have so many errors."""
    client, reports = LanguageClient("benchmark", "1"), asyncio.Queue[types.PublishDiagnosticsParams]()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda report: reports.put_nowait(report))
    await client.start_io(*RPOO, "lsp", cwd=ROOT)
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    opened = types.TextDocumentItem(file.as_uri(), "rpoo", 0, model_text())
    client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
    await reports.get()
    server, times = max(psutil.Process().children(), key=psutil.Process.create_time), []
    for version, (text, errors) in enumerate(texts, 1):
        document = types.VersionedTextDocumentIdentifier(version, file.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(text)
        await asyncio.sleep(BETWEEN_KEYS)
        started, used = time.perf_counter(), sum(server.cpu_times()[:2])
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        report = await reports.get()
        times.append(((time.perf_counter() - started) * 1000, (sum(server.cpu_times()[:2]) - used) * 1000))
        found = sum(each.severity == types.DiagnosticSeverity.Error for each in report.diagnostics)
        require((report.version, found), (version, errors))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    return times


def rows(scratch: Path) -> Iterator[Row]:
    text, old = model_text(), "AGENTS25 = 2"
    # Every text is new to the server. In turn it has no error, a syntax error, and an unknown name.
    edits = [
        (text.replace(old, f"{old} + {n}{tail}"), int(bool(tail)))
        for n in range(EDITS)
        for tail in ("", " +", " + AGE")
    ]
    times, cpu = zip(*asyncio.run(_milliseconds(scratch / "large.rpoo", edits)), strict=True)
    lines = text.count("\n")
    yield Row(
        f"`lsp`: {len(edits)} edits of a model of {lines:,} lines, edit to diagnostics",
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms",
        f"The server's CPU time: median {statistics.median(cpu):.0f} ms, most {max(cpu):.0f} ms",
        [Goal("ms for the slowest", max(times), 300, at_most=True)],
    )
