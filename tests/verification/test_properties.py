"""What properties can say, and what their mistakes are told."""

import subprocess
import sys

import pytest

from rpoo._support.errors import InputError, LimitError, ModelError
from rpoo.language.loader import load_model
from rpoo.specification.specification import read_specification
from rpoo.verification import grounding
from rpoo.verification.language.parser import MAX_NESTING
from rpoo.verification.language.properties import read_properties
from rpoo.verification.verifier import verify
from tests.paths import LOCKER, MODELS


def check(model, formula):
    return verify(read_specification(model), [formula]).checks[0]


@pytest.fixture(scope="module")
def workers():
    return load_model(MODELS / "workers.rpoo")


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("server.slots + len(Worker) + pending(done) == POOL", True),
        ("server.slots + len(Worker) == POOL", False),
        ("client.unsent == [1, 2] and EF client.unsent == [2]", True),
        ("forall w in Worker: w.server == server and w in links(server)", True),
        ("forall a in Worker: forall b in Worker: a.job == b.job -> a == b", True),
        ("forall w in Worker: w.server.client.server == server", True),
        ("EF Worker#2.steps == [2]", True),
        ("EF live(Worker#3)", False),
        ("AG forall w in Worker: EF not live(w)", True),
        ("AG forall w in Worker: AF not live(w)", False),
        ("AG forall j in client.unsent: EX pending(submit(j)) == 1", True),
        ("forall j in 1..JOBS: AG (after(submit(j)) -> EF after(result(j)))", True),
        ("forall j in 1..JOBS: AG (after(submit(j)) -> AX not after(result(j)))", True),
        ("enabled(submit(1) // either\n or submit(2)) or len(client.unsent) == 0", True),
        ("enabled(submit(1)) or len(client.unsent) == 0", False),
        ('EF after("Worker#2:wor.*")', True),
        ("len([w for w in Worker if exists j in 1..JOBS: w.job == j]) == len(Worker)", True),
        ("len([j for j in 1..JOBS if pending(submit(j)) > 0]) == pending(submit)", True),
        ("A(true U len(Worker) > 0) and not E[len(Worker) == 0 U pending(done) > 0]", True),
        ("false -> false -> false", True),
        ("EF len(Worker) == 1 and len(Worker) == 0", True),
        ("len(client.unsent) > 0 -> head(client.unsent) <= 2", True),
        ("AG (len(client.unsent) == 2 -> AX head(client.unsent) > 0)", True),
    ],
)
def test_meaning(workers, formula, holds):
    assert check(workers, formula).holds is holds


@pytest.mark.parametrize(
    ("formula", "holds"),
    [("EX true", False), ("AX false", True), ("EG true", True), ("AF false", False), ("AG deadlock", True)],
)
def test_a_path_ends_at_a_deadlock(write, formula, holds):
    assert check(write("still.aut", "des (0, 0, 1)\n"), formula).holds is holds


def test_tokens_and_links_are_in_the_order_of_sort(write):
    model = write(
        "order.rpoo",
        """class N {}  class H(ns: [N]) { place all: N = each ns }
        system { for i in 8..11 { n[i] = N() }  h = H([n[i] for i in 8..11]) }""",
    )
    assert check(model, "h.all == sort(h.all) and h.all == h.ns and links(h) == h.ns").holds


def test_no_name_is_taken_from_a_model(write):
    model = write(
        "names.rpoo",
        """const AG = 1  const A = [5]  const U = 0  const deadlock = true  enum E { forall, exists }
        fun EF(x) = x + AG  fun after(x) = x  fun live(x) = 7
        class C(enabled: int, n: int) { place EX = 2  place n = 4 }
        system { links = C(3, 9) }""",
    )
    for formula in (
        "AG AG - 1 == 0",
        "A[A[U] == 5 U EF(1) == 2]",
        "exists AF in E: AF == forall and forall != exists",
        "deadlock and after(live(0)) == 7",
        "links.EX + links.enabled + links.n == 9 and len(links(links)) == 0",
    ):
        assert check(model, formula).holds


@pytest.mark.parametrize(
    ("formula", "column", "message"),
    [
        ("AG server.slot > 0", 11, "class Server has no place or parameter `slot`; did you mean `slots`?"),
        ("sever.slots > 0", 1, "unknown name `sever`; did you mean `server`?"),
        ("slots > 0", 1, "write `OBJECT.slots`"),
        ("forall w in Wroker: true", 13, "did you mean `Worker`?"),
        ("foral w in Worker: true", 7, "`foral` is no operator; did you mean `forall`?"),
        ("G true", 3, "write `AG` for every path"),
        ("AG !deadlock", 4, "write `not`"),
        ("true && true", 6, "write `and`"),
        ("true => true", 6, "write `->`"),
        ("ag(true)", 1, "did you mean `AG`?"),
        ("EF after(client:server.sumbit)", 24, "did you mean `submit`?"),
        ("EF after(submit(1)", 9, "never closed"),
        ("EF after()", 4, "needs an event pattern"),
        ("EF after(submit or )", 19, "expected an event"),
        ("pending(server:client?submit) > 0", 9, "a pending message is written"),
        ("EF server.slots", 4, "must be a boolean, not an integer"),
        ("client.unsent != 1", 15, "a list never equals an integer"),
        ("(EF true) == true", 1, "cannot stand inside a value"),
        ("1 + EF true", 5, "gives no value"),
        ("len([1 for j in 1..2 if after(*)]) > 0", 25, "cannot stand inside a value"),
        ("true U false", 6, "`A[p U q]`"),
        ("POOL[true U false]", 11, "`A[p U q]`"),
        ("forall x in POOL: true", 13, "needs a class or a list"),
        ("live(Wroker#1)", 6, "did you mean `Worker`?"),
        ("AG (true", 5, "the text ends here"),
        ("", 1, "expected an expression"),
        pytest.param("AG " * 5000 + "true", 3 * MAX_NESTING + 4, "nested deeper", id="deep"),
        pytest.param("true and " * 20_000 + "true", 1, "longer than the limit", id="long"),
    ],
)
def test_mistakes(workers, formula, column, message):
    with pytest.raises(InputError) as raised:
        read_properties(workers, [formula])
    (diagnostic,) = raised.value.diagnostics
    assert message in diagnostic.message
    assert diagnostic.span.column == column


@pytest.mark.parametrize("prefix", ["EF ", "AG ", "exists x in client.unsent + [0]: ", "true -> "])
def test_the_deepest_formulas_fit_the_stack(write, prefix):
    model = write("one.rpoo", "class C { place unsent: int  transition t {} } system { client = C() }")
    assert check(model, prefix * (MAX_NESTING - 4) + "EF after(client:t)").holds


def test_a_value_that_is_needed_and_lacking_is_an_error_with_a_shortest_trace(workers):
    with pytest.raises(ModelError, match="`head` of an empty list") as raised:
        check(workers, "head(client.unsent) > 0")
    assert len(raised.value.trace) == 2
    with pytest.raises(ModelError, match=r"put `live\(w\) and` before it"):
        check(workers, "AG forall w in Worker: AG w.job > 0")


def test_quantifiers_are_written_out_within_a_limit(workers, monkeypatch):
    monkeypatch.setattr(grounding, "MAX_PARTS", 1000)
    with pytest.raises(LimitError, match="1,000 parts"):
        check(workers, "forall a in 1..100: forall b in 1..100: a + b > 0")


@pytest.mark.slow
def test_check_reports_every_property_in_place_without_numba(write):
    text = "class C { place p }\r\nsystem { c = C() }\r\n"
    text += "property a { c.q > 0 }\r\nproperty b {\r\n  EF after(c:t)\r\n}"
    script = (
        "import sys; from rpoo.cli.main import main; print(main(sys.argv[1:]), 'llvmlite' in sys.modules)"
    )
    model = write("m.rpoo", text)
    done = subprocess.run([sys.executable, "-c", script, "check", model], capture_output=True, text=True)
    assert done.stdout == "2 False\n"
    assert f"{model}:3:16: error: class C has no place or parameter `q`" in done.stderr
    assert f"{model}:5:14: error: `c` has no transition `t`" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("forall p in locker.parcels: p.'held-by' == null and count(p.tags) == 1", True),
        ("forall p in locker.parcels: p.size < 100", False),
        ("EF {code: 1, size: 0, tags: ['a'], 'held-by': null} in locker.parcels", True),
        ("AG forall p in locker.parcels: EF after(fetch([p.code]))", True),
        ("AG (after(store({size: SMALL.size})) -> not after(alert))", True),
        ("EF pending(stored({note: null, at: _})) == 2", True),
        ("EF pending(alert) > 0", False),
        ("E[{in: locker}.in.last == [0] U null != null]", False),
        ("head([{a: 1}, {a: 1, b: 2}]).a == 1", True),
    ],
)
def test_records_and_null(formula, holds):
    assert check(LOCKER, formula).holds is holds


@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("forall p in locker.parcels: p.siz == 1", "this record has no field `siz`; did you mean `size`"),
        ("locker.last.size == 1", "`.size` needs an object or a record, not a list"),
        ("Code == 1", "`Code` is a type, not a value"),
    ],
)
def test_mistakes_with_records(formula, problem):
    with pytest.raises(InputError, match=problem):
        read_properties(load_model(LOCKER), [formula])


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("const null = 3  class A { place type = 1 }  system { a = A() }", "null == 3 and a.type == 1"),
        ("class null {}  system { a = null() }", "null == [a]"),
        ("class A {}  system { null = A() }", "live(null) and forall null in [1]: null == 1"),
    ],
)
def test_a_models_own_null_is_meant(write, text, formula):
    assert check(write("m.rpoo", text), formula).holds
