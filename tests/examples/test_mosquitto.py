import json
import os
import shutil
import socket
import subprocess
import time

import psutil
import pytest

from tests.paths import ROOT

FOLDER = ROOT / "examples" / "mosquitto"
MODEL = FOLDER / "mqtt.rpoo"
REAL, SWAPPING = f"{FOLDER}/mqtt_adapter.py:Mosquitto", f"{FOLDER}/mqtt_faults.py:Swapping"
SMALL = ("-D", "PEERS=0", "-D", "BACKLOG=2", "-D", "TOPICS=['home/door']", "-D", "FILTERS=['home/#']")
PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (PROGRAM or os.environ.get("CI")), reason="mosquitto is not installed"),
]


@pytest.fixture
def report_of(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        before = psutil.Process().children()
        # The adapter knows when its own broker is quiet, so a long timeout costs nothing.
        result = cli(*arguments, "--json", "--timeout", 30, "--shrink-seconds", 0)
        assert result.status in (0, 1), result
        assert "mosquitto" not in [each.name() for each in psutil.Process().children() if each not in before]
        return json.loads(result.out)

    return run


@pytest.fixture
def shared_port(write):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    settings = write("shared.conf", f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([PROGRAM, "-c", settings], stderr=subprocess.DEVNULL) as server:
        try:
            while not any(each.status == "LISTEN" for each in psutil.Process(server.pid).net_connections()):
                assert server.poll() is None
                time.sleep(0.01)
            yield port
        finally:
            server.kill()


def trace_of(*steps):
    return "".join(f"{step}\n" for step in steps)


def message(text, topic="home", retained="false"):
    return f"broker:display.message({{text:'{text}',topic:'{topic}'}},{retained})"


def published(text, topic="home", retain="false"):
    return f"sensor:broker.publish({{text:'{text}',topic:'{topic}'}},{retain})", "broker:sensor.puback()"


SENSOR = ("sensor:broker.connect(true,{text:'gone',topic:'home'})", "broker:sensor.connack(false)")
DISPLAY = ("display:broker.connect(false,null)", "broker:display.connack(false)")
SUBSCRIBE, SUBACK = "display:broker.subscribe('home/#')", "broker:display.suback()"
LISTENING = (*SENSOR, *DISPLAY, SUBSCRIBE, SUBACK)
AWAY = (*LISTENING, "display:broker.leave(true)", "broker:display.closed()")
BACK = ("display:broker.connect(false,null)", "broker:display.connack(true)")
QUEUED = (*AWAY, *published("a"), *published("b", "home/door"), *BACK)
RETAINED = (*SENSOR, *published("a", retain="true"), *DISPLAY, SUBSCRIBE)


@pytest.mark.parametrize("seed", range(1, 21))
def test_mosquitto_conforms_on_line(report_of, seed):
    assert report_of("test", MODEL, "--adapter", REAL, "--steps", 30, "--seed", seed)["verdict"] == "PASS"


def test_mosquitto_passes_a_suite(cli, report_of):
    assert (
        cli("suite", MODEL, *SMALL, "--cover", "responses", "--max-steps", 12, "-o", "suite.json").status == 0
    )
    report = report_of("run", "suite.json", "--adapter", REAL)
    assert report["verdict"] == "PASS"
    assert report["coverage"]["reached"] >= 0.9 * report["coverage"]["total"] > 40
    assert {each["status"] for each in report["requirements"]} == {"passed"}


def test_two_swapped_messages_are_found(report_of):
    options = ("-D", "PEERS=0", "-D", "FILTERS=['#']", "--steps", 10_000, "--seed", 2)
    [case] = report_of("test", MODEL, "--adapter", SWAPPING, *options)["cases"]
    assert case["verdict"] == "FAIL"
    assert "forbids this output" in case["reason"]
    *_, back, wrong = [step["label"] for step in case["trace"] if step["label"].startswith("broker:display.")]
    assert back == "broker:display.connack(true)"
    assert wrong == case["trace"][-1]["label"]
    assert wrong.startswith("broker:display.message(")
    assert any(label.startswith("broker:display.message(") for label in case["allowed"])


def test_the_same_inputs_pass_without_the_swap(report_of, write):
    trace = write("queued.trace", trace_of(*QUEUED, message("a"), message("b", "home/door")))
    assert report_of("test", MODEL, "--adapter", REAL, "--replay", trace)["verdict"] == "PASS"
    [case] = report_of("test", MODEL, "--adapter", SWAPPING, "--replay", trace)["cases"]
    assert (case["verdict"], case["allowed"]) == ("FAIL", [message("a")])
    assert case["trace"][-1]["label"] == message("b", "home/door")


def test_a_shared_broker_is_left_as_it_was(shared_port, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    from mqtt_broker import Broker
    from paho.mqtt import publish, subscribe

    broker = Broker(f"127.0.0.1:{shared_port}")
    broker.start()
    broker.client("sensor", clean=False)
    publish.single(broker.topic("home"), "on", 1, True, broker.host, broker.port)
    publish.single("theirs", "on", 1, True, broker.host, broker.port)
    broker.stop()
    first = subscribe.simple([f"{broker.prefix}#", "theirs"], hostname=broker.host, port=broker.port)
    assert first.topic == "theirs"


@pytest.mark.parametrize(
    ("steps", "constants", "allowed"),
    [
        ((*QUEUED, message("a"), message("b", "home/door"), "LOCK"), (), True),
        ((*QUEUED, message("a"), "LOCK"), (), False),
        ((*QUEUED, message("b", "home/door")), (), False),
        ((*QUEUED, message("b", "home/door"), message("a")), ("-D", "ONE_ORDER=false"), True),
        ((*AWAY, *published("a"), *published("b"), *BACK, message("b")), ("-D", "ONE_ORDER=false"), False),
        ((*AWAY, "display:broker.connect(true,null)", BACK[1]), (), False),
        ((*RETAINED, SUBACK, message("a", retained="true"), "LOCK"), (), True),
        ((*RETAINED, message("a", retained="true"), SUBACK, "LOCK"), (), True),
        ((*RETAINED, SUBACK, message("a")), (), False),
        ((*LISTENING, "sensor:broker.leave(false)", "broker:sensor.closed()", message("gone")), (), True),
        ((*LISTENING, "sensor:broker.leave(false)", "broker:sensor.closed()", "LOCK"), (), False),
        ((*LISTENING, "sensor:broker.leave(true)", "broker:sensor.closed()", message("gone")), (), False),
        ((*LISTENING, *published("a", "shed/door"), message("a", "shed/door")), (), False),
    ],
)
def test_what_the_model_allows(cli, write, steps, constants, allowed):
    result = cli("judge", MODEL, write("log.trace", trace_of(*steps)), *constants)
    assert result.status == (0 if allowed else 1), result


def test_only_a_silent_client_is_dropped_and_later_than_the_standard_says(cli, report_of, write):
    model, adapter = FOLDER / "keepalive.rpoo", f"{FOLDER}/keepalive_adapter.py:KeepAlive"
    lines = []
    for client, period in ("client[1]", 1), ("client[2]", 2), ("client[3]", 0):
        lines += [f"@0 {client}:broker.connect({period})", f"@0 broker:{client}.connack()"]
    for second in range(1, 8):
        lines += [f"@{second} client[2]:broker.ping()", f"@{second} broker:client[2].pingresp()"]
    script = write("script.trace", trace_of(*lines))

    [case] = report_of("test", model, "--adapter", adapter, "--replay", script, "--latency", 1)["cases"]
    assert case["verdict"] == "PASS"
    assert [step["label"] for step in case["trace"] if "closed" in step["label"]] == [
        "broker:client[1].closed()"
    ]

    log = write("log.trace", trace_of(*(f"@{step['time']:f} {step['label']}" for step in case["trace"])))
    result = cli("judge", model, log, "-D", "LATE=0", "--latency", 1)
    assert result.status == 1
    assert "broker.watched(client[1],1)" in result.out
    assert "late" in result.out
