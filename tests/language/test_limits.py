import pytest

from rpoo._support.errors import ValueTooLargeError
from rpoo.language.build import expressions, operations
from rpoo.language.limits import MAX_MODEL_BYTES


@pytest.fixture
def few_steps(monkeypatch):
    """Spending the real allowance takes seconds."""
    for module in (expressions, operations):
        monkeypatch.setattr(module, "MAX_STEPS", 100_000)


def doubling(name, first, step, times):
    """Constants `name`0, `name`1, ..., each made from the one before, which `step` calls `@`."""
    later = (f"const {name}{n + 1} = {step.replace('@', f'{name}{n}')}\n" for n in range(times))
    return f"const {name}0 = {first}\n{''.join(later)}"


@pytest.mark.slow
def test_long_runs_of_operators(value):
    assert value(" + ".join(["1"] * 10_000)) == "10000"
    assert value(f"len({' + '.join(['[1]'] * 3_000)})") == "3000"
    assert value(" and ".join(["true"] * 3_000)) == "true"
    assert value("".join(f"if 1999 == {n} then {n} else " for n in range(2_000)) + "0") == "1999"


@pytest.mark.slow
def test_long_chains_of_constants_and_lets(value, labels):
    assert (
        value("C0", "".join(f"const C{n} = C{n + 1} + 1\n" for n in range(3_000)) + "const C3000 = 0")
        == "3000"
    )
    lets = "".join(f"let x{n + 1} = [x{n}, x{n}][0] " for n in range(1_000))
    model = f"class A {{ transition t {{ let x0 = 1 {lets} do self.m(x1000) & end }} }} system {{ a = A() }}"
    assert labels(model) == {"a:a.m(1) & a:end"}


def test_wide_types_and_hundreds_of_objects(load):
    model = load(
        "class A { place p: 0..1000000000000 = 999999999999 } system { for i in 1..900 { a[i] = A() } }"
    )
    assert len(model.objects) == 900


@pytest.mark.parametrize("form", ["[x for x in @]", "tail(@ + [1])", "same(@)", "[1 for x in [1] if 1 in @]"])
@pytest.mark.slow
def test_the_deepest_evaluation_fits_the_stack(value, errors, form):
    def functions(count):
        chain = "".join(f"fun f{n + 1}() = {form.replace('@', f'f{n}()')}\n" for n in range(count))
        deep = doubling("A", "1", "[@]", 64) + doubling("B", "1", "[@]", 64)
        return f"{deep}fun same(x) = x  fun f0() = if A64 == B64 then [1] else []\n{chain}"

    count = 197 // (3 if "[1]" in form else 2)
    assert value(f"f{count}()", functions(count)) == "[1]"
    (error,) = errors(functions(1_000) + "const X = f1000()  system {}")
    assert "limit of 200 levels" in error.message


def test_the_deepest_expressions_fit_the_stack(value):
    def nested(inner):
        return "[x for x in " * 96 + inner + "]" * 96

    deep = doubling("A", "1", "[@]", 64) + doubling("B", "1", "[@]", 64)
    assert value(nested("f()"), f"{deep}fun f() = {nested('[A64 == B64]')}") == "[true]"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("const A = " + "(" * 5_000 + "1" + ")" * 5_000, "100 levels"),
        ("const A = " + "[" * 5_000, "100 levels"),
        ("const A = " + "not " * 5_000 + "true", "100 levels"),
        ("const A = [1]" + "[0]" * 5_000, "100 levels"),
        ("const A = " + "if true then " * 2_000 + "1" + " else 1" * 2_000, "100 levels"),
        ("class A { place p: " + "[" * 200 + "int" + "]" * 200 + " }", "100 levels"),
        ("const A = " + "(1 + " * 200 + "1" + ")" * 200, "100 levels"),
        ("const A = " + "x" * 5_000, "1,000 characters"),
        ("const A = " + "9" * 5_000, "1,000 digits"),
        (f"const A = '{'x' * 200_000}'", "100,000 characters"),
        ("const A = 0..1000000000000000000000000", "1,000,000 items"),
        ("class A { place p: int = each 1..1000000000 } system { a = A() }", "1,000,000 items"),
        ("system { for i in 1..1000000000 { } }", "1,000,000 items"),
        ("system { " + "for i in [1] { " * 200 + "}" * 201, "100 levels"),
        (doubling("A", "2", "@ * @", 40), "1,000 digits"),
        (doubling("A", "'x'", "@ + @", 40), "100,000 characters"),
        (doubling("A", "[1]", "@ + @", 40), "1,000,000 items"),
        (doubling("A", "1", "(@, @)", 40), "1,000,000 items"),
        (doubling("A", "1", "[@]", 2_000), "64 levels"),
        ("const A = [[1 for x in 1..999999] for y in 1..999999]", "20,000,000 steps"),
        ("//" + "x" * MAX_MODEL_BYTES, "2 MB"),
    ],
    ids=lambda text: text[:24],
)
@pytest.mark.slow
def test_past_a_limit_there_is_one_error(errors, text, limit):
    (error,) = errors(text if "system" in text else f"{text}\nsystem {{}}")
    assert f"limit of {limit}" in error.message


def test_imports_count_towards_the_size(errors, write):
    write("big.rpoo", "//" + "x" * (MAX_MODEL_BYTES - 10))
    assert "limit of 2 MB" in errors('import "big.rpoo"  system {}')[0].message


@pytest.mark.slow
def test_the_number_of_objects(errors):
    (error,) = errors("class A {} system { for i in 0..100000 { a[i] = A() } }")
    assert "more objects than the limit of 100,000" in error.message


@pytest.mark.parametrize(
    "text",
    [
        "fun f0() = 1\n"
        + "".join(f"fun f{n + 1}() = f{n}() + f{n}()\n" for n in range(60))
        + "const A = f60()",
        "".join(f"const A{n} = 1..50000\n" for n in range(100)),
        "const A = 1..9000  const B = 1..9000  const C = [A == B for i in 1..1000]",
        "const A = 1..9000  const C = [0 in A for i in 1..1000]",
        "system { for i in 1..999999 { for j in 1..999999 { for k in [] { } } } }",
        "class A { place p: int = each 1..1000 } system { for i in 1..1000 { a[i] = A() } }",
        "const L = 1..9000  class A(l: [int]) {} system { for i in 1..100 { a[i] = A(L) } }",
    ],
    ids=range(7),
)
def test_loading_has_one_allowance_of_steps(errors, few_steps, text):
    (error,) = errors(text if "system" in text else f"{text}\nsystem {{}}")
    assert "steps" in error.message


def test_each_evaluation_of_a_run_has_its_own_allowance(labels, few_steps):
    model = """const N = 9000
        class A { place p: int = 0
          transition t { take p(n)  when n < 20 and len([1 for i in 1..N]) > 0  put p(n + 1) } }
        system { a = A() }"""
    assert labels(model) == {"a:t"}
    with pytest.raises(ValueTooLargeError, match="takes more work"):
        labels(model, constants={"N": "90000"})


@pytest.mark.parametrize(
    ("first", "grown"), [("1", "[x]"), ("1", "(x, 1)"), ("2", "x * x"), ("'x'", "x + x")]
)
def test_values_that_grow_in_messages(labels, first, grown):
    cls = f"class A {{ transition t {{ do _?m(x) & self.m({grown}) }} }}"
    with pytest.raises(ValueTooLargeError):
        labels(f"{cls} system {{ a = A()  pending a:a.m({first}) }}")
