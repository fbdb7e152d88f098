import base64
import http.client
import json
import os
import shutil
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import running_studio
from benchmarks.measuring import RPOO
from tests.paths import MODELS

COIN = "user:machine!coin()"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside") / "inside"
    folder.mkdir()
    shutil.copy(MODELS / "vending.rpoo", folder)
    return folder


@pytest.fixture(scope="module")
def address(folder):
    with running_studio(folder / "vending.rpoo") as printed:
        yield urlsplit(printed)


def ask(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


@pytest.fixture
def act(address, tmp_path):
    """Acts in a tab of the test's own."""

    def post(action, **arguments):
        body = json.dumps({"arguments": arguments, "page": {}})
        status, answer, _ = ask(address, f"/api/{tmp_path.name}/{action}", body)
        return json.loads(answer) if status == 200 else status

    return post


@pytest.mark.slow
def test_the_page_comes_from_loopback_with_a_strict_policy(address):
    status, _, headers = ask(address, "/")
    assert (address.hostname, status) == ("127.0.0.1", 200)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/tab/pulse"])
def test_a_foreign_host_or_origin_is_refused(address, path):
    assert ask(address, path, Host=f"localhost:{address.port}")[0] == 200
    assert ask(address, path, Origin=f"http://{address.netloc}")[0] == 200
    for host in ["foreign.example", f"foreign.example:{address.port}", "127.0.0.1:1"]:
        assert ask(address, path, Host=host)[0] == 403
        assert ask(address, path, Origin=f"http://{host}")[0] == 403


def test_a_foreign_action_changes_nothing(address, act, tmp_path):
    body = json.dumps({"arguments": {"label": COIN}, "page": {}})
    assert ask(address, f"/api/{tmp_path.name}/fire", body, Origin="null")[0] == 403
    assert act("look")["scenario"]["length"] == 0


def test_only_the_page_is_served(address):
    for path in ["/vending.rpoo", "/../server.py", "/%2e%2e/server.py", "/api/nobody/download/graph"]:
        assert ask(address, path)[0] == 404


def test_nothing_is_written_outside_the_folder(act, folder):
    (folder / "door").symlink_to(folder.parent)
    (folder / "link.scenario").symlink_to(folder.parent / "target.scenario")
    for name in ["../out", str(folder.parent / "out.scenario"), "door/out", "link.scenario"]:
        assert "only beneath the model's folder" in act("save_scenario", name=name, overwrite=True)["error"]
    for name in ["", "a\0b", "vending.rpoo", "start.py", "no/such/folder", "x" * 5000]:
        assert act("save_scenario", name=name, overwrite=True)["error"]
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "vending.rpoo").read_bytes() == (MODELS / "vending.rpoo").read_bytes()


def test_a_file_is_replaced_only_on_request(act, folder):
    file = folder / "kept.scenario"
    file.write_text("precious")
    act("fire", label=COIN)
    assert act("save_scenario", name="kept")["exists"]
    assert file.read_text() == "precious"
    act("save_scenario", name="kept", overwrite=True)
    assert file.read_text() == f"{COIN}\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.scenario", f"{COIN}\n{COIN}".encode(), "a.scenario:2: error: this event cannot happen"),
        ("a.scenario", b"// objects only\nnobody:end", "a.scenario:2"),
        ("a.scenario", b"\xff\xfe\0", "a.scenario:1: error: this file is not UTF-8"),
        ("a.scenario", b"", "error: a.scenario has no event"),
        ("a.trace", b"what is this", "a.trace:1: error: expected LOCK or a message"),
        ("a.trace", b"", "a.trace: error: this trace has no messages"),
        ("a.png", b"", "error: a.png is neither"),
        ("../a.scenario", b"", "error: an uploaded file needs a plain name"),
    ],
    ids=range(8),
)
def test_a_bad_upload_leaves_the_scenario(act, name, content, message):
    act("fire", label=COIN)
    before = act("fire", label="user:machine!press(tea) & machine:user.serve(tea)")
    after = act("load", name=name, content=base64.b64encode(content).decode())
    assert after["error"].startswith(message)
    assert (after["scenario"], after["play"]) == (before["scenario"], before["play"])


def test_a_malformed_request_is_refused(address, act):
    assert act("load", name="a.trace", content="A" * 24 * 2**20) == 413
    assert act("load", name="a.trace", content="not base 64") == 400
    assert {act("fire"), act("fire", label=1), act("fire", label="\ud800"), act("download", name="x")} == {
        400
    }
    for body in ["", "[]", "[" * 100_000, '{"arguments": {}, "page": {"panel": "none"}}']:
        assert ask(address, "/api/tab/look", body)[0] == 400


def test_only_the_command_line_names_a_system(cli, act, folder):
    assert "start the studio with --sut" in act("run_online", steps=5)["error"]
    assert act("run_online", steps=5, sut="true") == 400
    assert "exactly one of --sut" in cli("studio", folder / "vending.rpoo", "--timeout", 3).err


def test_the_command_names_what_is_wrong(cli, address, folder):
    assert "cannot read" in cli("studio", folder / "none.rpoo", "--no-browser").err
    taken = cli("studio", folder / "vending.rpoo", "--port", address.port, "--no-browser")
    assert taken.status == 2
    assert f"cannot listen on port {address.port}" in taken.err


@pytest.mark.slow
def test_it_opens_the_browser_and_leaves_nothing_when_its_terminal_closes(copy, write, tmp_path):
    browser = write("browser", '#!/bin/sh\necho "opened $1"')
    browser.chmod(0o755)
    with subprocess.Popen(
        [*RPOO, "studio", copy("vending.rpoo")],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"BROWSER": str(browser)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # The tests may run under nohup.
    ) as studio:
        try:
            address = studio.stdout.readline()
            assert studio.stdout.readline() == f"opened {address}"
            body = json.dumps({"arguments": {"way": "tours", "paths": 1}, "page": {}})
            ask(urlsplit(address), "/api/tab/select", body)
            assert list(tmp_path.glob(".rpoo-studio-*"))
        finally:
            studio.send_signal(signal.SIGHUP)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["browser", "vending.rpoo"]
