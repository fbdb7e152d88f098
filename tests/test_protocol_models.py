import json

import pytest

from tests.paths import MODELS
from tests.plain_search import edges_in

SIZES = {"alternating_bit": (1224, 3304), "two_phase_commit": (53, 84), "broker": (1232, 4136)}


@pytest.mark.parametrize("name", SIZES)
def test_sizes_and_properties(cli, name):
    path = MODELS / f"{name}.rpoo"
    status, out, err = cli("explore", path, "--json")
    assert (status, err) == (0, "")
    assert tuple(json.loads(out).values()) == (*SIZES[name], 0)
    status, out, err = cli("verify", path)
    assert (status, err) == (0, "")
    assert out.count(": true") == 2 + path.read_text().count("\nproperty ")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "broken"),
    [
        ("alternating_bit", "RETRIES = 2", "RETRIES = 1", "every_word_gets_through"),
        ("two_phase_commit", "if n == 0", "if n < DATABASES", "commit_needs_every_vote"),
        ("broker", "Topic) ordered", "Topic)", "no_post_after_leaving"),
    ],
)
def test_a_planted_mistake_breaks_a_property(cli, write, name, right, wrong, broken):
    path = write("m.rpoo", (MODELS / f"{name}.rpoo").read_text().replace(right, wrong))
    assert cli("verify", path, "-p", broken).status == 1


@pytest.fixture
def after(cli, write, tmp_path):
    """What a test graph expects of the system after a trace."""

    def observations(name, purpose, *trace):
        output = tmp_path / "graph.aut"
        assert cli("generate", MODELS / f"{name}.rpoo", write("p.purpose", purpose), "-o", output).status == 0
        edges, state = edges_in(output), 0
        for message in trace:
            [state] = [to for at, label, to in edges if at == state and label.split(";")[0] == message]
        return {label.replace("; INPUT", "") for at, label, _ in edges if at == state and "; INPUT" in label}

    return observations


def test_the_link_delivers_a_word_once(after):
    trace = ["user:sender.send(ping)", "receiver:user.deliver(ping)"]
    assert after("alternating_bit", "sent", *trace[:1]) == {trace[1]}
    assert after("alternating_bit", "sent", *trace) == {"sender:user.sent() (PASS)"}


def test_one_no_aborts_everywhere(after):
    trace = ["client:coordinator.begin()", *(f"coordinator:database[{i}].prepare()" for i in (2, 1))]
    trace += ["database[1]:coordinator.vote(yes)", "database[2]:coordinator.vote(no)"]
    assert after("two_phase_commit", "outcome(abort)", *trace) == {
        f"coordinator:database[{i}].decision(abort)" for i in (1, 2)
    }


def test_posts_come_in_the_order_published(after):
    trace = ["reader[1]:broker.subscribe(news)", "broker:reader[1].subscribed()"]
    trace += [f"author:broker.publish(news,'news {n}')" for n in (1, 2)]
    first, purpose = "broker:reader[1].post('news 1')", "reader[1].post('news 2')"
    assert after("broker", purpose, *trace) == {first}
    assert after("broker", purpose, *trace, first) == {"broker:reader[1].post('news 2') (PASS)"}
