"""The studio's HTTP routes, which are private to its page, and the guard in front of them."""

from __future__ import annotations

import asyncio
import json
import logging
import mimetypes
import os
import signal
import socket
import threading
import time
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rpoo._support.errors import InputError
from rpoo._support.progress import logger
from rpoo.studio.cases import Cases
from rpoo.studio.journal import Entry
from rpoo.studio.keeping import restore, typed
from rpoo.studio.panels import testing
from rpoo.studio.project import Project
from rpoo.studio.tab import ACTIONS, Tab, cancel
from rpoo.studio.views import PANELS, Page, answer

MAX_UPLOAD_BYTES = 16 * 2**20
MAX_JOURNAL_BYTES = 256 * 2**20
MAX_TABS = 100

_SECONDS_TO_RELOAD = 5

_OTHER_MODEL = "The studio now has another model: reload for it. This tab's work comes back with its own."
_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def serve(project: Project, port: int, *, open_browser: bool) -> None:
    """Prints the address, and serves until it is interrupted."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    # Or else each answer would wait for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    address = f"http://{_LOOPBACK}:{port}/"
    print(address, flush=True)
    logger.setLevel(logging.WARNING)  # The progress of a tab is of no use on the terminal.
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    application = _guarded(_Studio(project).application(), port)
    settings = uvicorn.Config(application, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        # A closed terminal must not leave scratch folders behind either.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])


def _guarded(application: ASGIApp, port: int) -> ASGIApp:
    """Another site's page can reach a local port too, but not under our Host and Origin."""
    hosts = {name + f":{port}" * (port != 80) for name in (_LOOPBACK, "localhost")}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        handler = application
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host")
            if host not in hosts or headers.get("origin") not in (None, f"http://{host}"):
                handler = PlainTextResponse("The studio answers only its own page.", 403)
        await handler(scope, receive, send_with_headers)

    return guard


class _Studio:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tabs: dict[str, Tab] = {}

    def application(self) -> Starlette:
        # Some systems' tables call scripts plain text, which a browser will not run.
        mimetypes.add_type("text/javascript", ".js")
        routes = [
            Route("/api/jobs/{job:int}", self._cancel, methods=["DELETE"]),
            Route("/api/{tab}/pulse", self._pulse),
            Route("/api/{tab}/leave", self._leave, methods=["POST"]),
            Route("/api/{tab}/restore", self._restore, methods=["POST"]),
            Route("/api/{tab}/checklist", self._checklist),
            Route("/api/{tab}/download/{product}", self._download),
            Route("/api/{tab}/{action}", self._act, methods=["POST"]),
            Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
        ]
        return Starlette(routes=routes, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for tab in self._tabs.values():
                tab.close()

    def _pulse(self, request: Request) -> Response:
        """What a page must know to tell whether to look again, and the jobs of all tabs."""
        if own := self._tabs.get(request.path_params["tab"]):
            own.last_pulse = time.monotonic()
        jobs = [
            {"id": job.number, "name": each.name, "title": each.title, "news": each.news, "own": tab is own}
            for tab in list(self._tabs.values())
            for each in tab.unfinished
            if (job := each.job) and job.running
        ]
        state = {"model": self._project.key, "edition": self._project.edition().number}
        return JSONResponse(state | {"known": own is not None, "jobs": jobs})

    def _cancel(self, request: Request) -> Response:
        for tab in list(self._tabs.values()):
            for product in tab.unfinished:
                if product.job and product.job.number == request.path_params["job"]:
                    product.cancel()
        return Response()

    async def _leave(self, request: Request) -> Response:
        """A page says so when it is closed, but also when it is reloaded."""

        def cancel_if_gone(tab: Tab) -> None:
            if time.monotonic() - tab.last_pulse > _SECONDS_TO_RELOAD - 1:
                loop.run_in_executor(None, cancel, tab)

        loop = asyncio.get_running_loop()
        if tab := self._tabs.get(request.path_params["tab"]):
            loop.call_later(_SECONDS_TO_RELOAD, cancel_if_gone, tab)
        return Response()

    def _download(self, request: Request) -> Response:
        tab = self._tabs.get(request.path_params["tab"])
        product = tab and tab.products.get(request.path_params["product"])
        if not (tab and product and product.ready):
            raise HTTPException(404, "There is nothing to download.")
        with tab.lock:
            return FileResponse(product.final_file(), filename=product.file_name)

    def _checklist(self, request: Request) -> Response:
        tab = self._tabs.get(request.path_params["tab"])
        if not (tab and (cases := tab.current(Cases))):
            raise HTTPException(404, "There is nothing to download.")
        with tab.lock:
            return Response(
                testing.report_page(tab, cases),
                headers={"Content-Disposition": "attachment; filename=by-hand.html"},
            )

    async def _act(self, request: Request) -> Response:
        name, key = request.path_params["action"], request.path_params["tab"]
        with _understanding():
            sent = json.loads(await _body(request, 2 * MAX_UPLOAD_BYTES))
            json.dumps(sent, ensure_ascii=False).encode()  # Refuses half a surrogate pair.
            arguments = typed(ACTIONS[name], sent["arguments"], None)
            page = Page(**typed(Page, sent["page"]))
            PANELS[page.panel]
        if any(isinstance(value, bytes) and len(value) > MAX_UPLOAD_BYTES for value in arguments.values()):
            raise _too_large()
        if page.model not in (0, self._project.key):
            raise HTTPException(410, _OTHER_MODEL)
        tab = self._tabs.get(key) or Tab(self._project)
        if page.entries > len(tab.journal):
            raise HTTPException(409, "The studio does not know this tab's work.")
        self._keep(key, tab)
        return JSONResponse(await run_in_threadpool(answer, tab, name, arguments, page))

    async def _restore(self, request: Request) -> Response:
        with _understanding():
            journal = msgspec.json.decode(await _body(request, MAX_JOURNAL_BYTES), type=list[Entry])
        is_whole = await run_in_threadpool(restore, tab := Tab(self._project), journal)
        self._keep(request.path_params["tab"], tab)
        return JSONResponse(is_whole)

    def _keep(self, key: str, tab: Tab) -> None:
        """The tab that has been idle longest makes room."""
        if (former := self._tabs.pop(key, tab)) is not tab:
            former.close()
        self._tabs[key] = tab
        if len(self._tabs) > MAX_TABS:
            self._tabs.pop(next(iter(self._tabs))).close()


async def _body(request: Request, limit: int) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        if len(body) <= limit:
            body += chunk
    if len(body) > limit:
        raise _too_large()
    return body


@contextmanager
def _understanding() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.DecodeError):
        raise HTTPException(400, "The studio does not understand this request.") from None


def _too_large() -> HTTPException:
    return HTTPException(413, f"This file is larger than the limit of {MAX_UPLOAD_BYTES // 2**20} MB.")
