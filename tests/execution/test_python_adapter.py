import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rpoo._support.errors import InputError
from rpoo.execution.adapters import python
from rpoo.execution.adapters.connection import SystemFault
from rpoo.execution.adapters.launchers import launcher

SOURCE = """
from __future__ import annotations
from dataclasses import dataclass
from beside_the_adapter import SUFFIX

@dataclass
class Echo:
    last: str | None = None
    def reset(self): pass
    def send(self, label): self.last = label + SUFFIX
    def receive(self, timeout): return self.last
"""


class Echo:
    def __init__(self):
        self.calls = []

    def reset(self):
        self.calls.append("reset")
        self.outputs = []

    def send(self, label):
        self.outputs.append(label)

    def receive(self, timeout):
        return self.outputs.pop(0) if self.outputs else None

    def close(self):
        self.calls.append("close")


@pytest.fixture(autouse=True)
def own_imports(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("beside_the_adapter", "my_adapter"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("adapter", [Echo, lambda: Echo(), Echo()], ids=["class", "factory", "instance"])
def test_each_system_is_fresh(adapter):
    start = launcher(adapter=adapter)
    for _ in range(2):
        with start() as system:
            assert system.receive(1) is None
            system.send("a\r\n")
            system.send("left over")
            assert system.receive(1) == "a"


@pytest.mark.parametrize(
    ("name", "file"), [("my_adapter:Echo", "my_adapter.py"), ("a b/json.py:Echo", "a b/json.py")]
)
def test_an_adapter_by_name(write, name, file):
    write(file, SOURCE).with_name("beside_the_adapter.py").write_text("SUFFIX = '!'")
    with pickle.loads(pickle.dumps(launcher(adapter=name)))() as system:
        system.send("a")
        assert system.receive(1) == "a!"


def test_a_timeout_is_never_zero():
    (echo := Echo()).receive = lambda timeout: str(timeout > 0)
    with launcher(adapter=echo)() as system:
        assert system.receive(0) == "True"


def test_jobs_take_turns_with_an_instance():
    start = launcher(adapter=(echo := Echo()))

    def job(label):
        with start() as system, ThreadPoolExecutor() as another:
            another.submit(system.send, label).result()
            return system.receive(1)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, "abcdefgh")) == list("abcdefgh")
    assert echo.calls == ["reset", "close"] * 8


@pytest.mark.parametrize("error", [KeyError, SystemExit])
@pytest.mark.parametrize("method", ["reset", "send", "receive", "close"])
def test_an_exception_is_a_fault_with_its_traceback(method, error):
    def broken(*_):
        raise error

    with (start := launcher(adapter=(echo := Echo())))():
        assert echo.calls == ["reset"]
    echo.calls.clear()
    setattr(echo, method, broken)
    reason = rf"{method}\(\) raised {error.__name__}"
    with pytest.raises(SystemFault, match=reason), start() as system:
        system.send("a")
        system.receive(1)
    assert "in broken\n    raise error" in system.error_output()
    assert "attempt" not in system.error_output()
    assert ("close" in echo.calls) == (method != "close")


@pytest.mark.parametrize("in_a_job", [False, True])
@pytest.mark.parametrize("method", ["reset", "send", "receive", "close"])
@pytest.mark.slow
def test_a_method_that_never_returns_is_a_fault_with_its_place(method, in_a_job):
    release, handler = threading.Event(), signal.getsignal(signal.SIGURG)

    def stuck(*_):
        release.wait()

    def use():
        setattr(echo := Echo(), method, stuck)
        (first := python.FirstReset()).attempt(lambda: None)
        with (
            pytest.raises(SystemFault, match=rf"{method}\(\) did not return"),
            python.made(lambda: echo, 0.1, first) as system,
        ):
            system.send("a")
            system.receive(0)
        assert ("close" in echo.calls) == (method != "close")
        return system.error_output()

    with ThreadPoolExecutor() as pool:
        try:
            assert "in stuck" in (pool.submit(use).result() if in_a_job else use())
        finally:
            release.set()
    assert signal.getsignal(signal.SIGURG) == handler


def test_an_adapter_stays_in_the_main_thread():
    (echo := Echo()).receive = lambda timeout: threading.current_thread().name
    with launcher(adapter=echo)() as system:
        assert system.receive(1) == threading.main_thread().name


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("a.py", "", "`module:Class` or `file.py:Class`"),
        ("b.py:Echo", "", "no file `b.py`"),
        ("no_such_module:Echo", "", "No module named 'no_such_module'$"),
        ("a.py:Echo", "\nimport no_such_module", r"No module named 'no_such_module' \(.*a.py, line 2\)"),
        ("a.py:Echo", "class", r"SyntaxError: .*a.py, line 1"),
        ("a.py:Echo", "raise SystemExit", "SystemExit"),
        ("a.py:Eco", "Echo = 1", "did you mean `Echo`"),
        ("a.py:Echo", "Echo = 1", r"needs a method `reset\(\)`"),
        ("a.py:Echo", "def Echo(port): pass", "cannot make the adapter `Echo`: it needs the option `port`"),
        ("a.py:Echo", "def Echo(): 1 + ''", "cannot make the adapter `Echo`: TypeError"),
        ("a.py:E", "class E:\n def reset(self): pass", r"needs a method `send\(label\)`"),
        ("a.py:E", "class E:\n reset = send = print\n def receive(self): pass", r"`receive\(timeout\)`"),
        ("a.py:E", "class E:\n reset = send = receive = lambda *_: b'x'", "a Message or None, not bytes"),
    ],
)
def test_a_bad_adapter(write, name, source, message):
    write("a.py", source)
    with pytest.raises(InputError, match=message), launcher(adapter=name)() as system:
        system.receive(1)


@pytest.mark.parametrize(
    "choices", [{}, {"command": "a", "adapter": Echo}, {"adapter": Echo, "json_lines": True}]
)
def test_options_that_do_not_go_together(choices):
    with pytest.raises(InputError, match="--sut"):
        launcher(**choices)
