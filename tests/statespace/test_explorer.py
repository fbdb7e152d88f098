import itertools
import math
import threading

import pytest

from rpoo._support.errors import LimitError, ModelError
from rpoo._support.limits import Limits
from rpoo.language.loader import load_model
from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration
from rpoo.statespace import search, storage
from rpoo.statespace.explorer import count_model, explore_model
from tests.paths import MODELS, SPACES
from tests.plain_search import TooLarge, edges_in, plain_search, same_up_to_numbering
from tests.random_models import random_model


def as_plain_graph(space):
    lts = space.lts
    configurations = [space.configuration(state) for state in range(lts.states)]
    graph = {configuration: {} for configuration in configurations}
    assert len(graph) == lts.states
    for state, source in enumerate(configurations):
        for edge in range(lts.offsets[state], lts.offsets[state + 1]):
            label = lts.label_ids[edge]
            graph[source][lts.labels[label], configurations[lts.targets[edge]]] = space.events[label].lazy
    assert sum(map(len, graph.values())) == lts.transitions
    return graph


def leads_to_an_error(model, trace):
    reached = {initial_configuration(model)}
    for label in trace:
        reached = {
            after for now in reached for event, after in successors(model, now) if str(event.label) == label
        }
    try:
        for configuration in reached:
            list(successors(model, configuration))
    except ModelError:
        return True
    return False


@pytest.fixture
def cramped(monkeypatch):
    """Tiny batches and memos, and threads from the start, so that small models take every path."""
    monkeypatch.setattr(storage, "BATCH_STATES", 3)
    monkeypatch.setattr(storage, "BATCH_EDGES", 2)
    monkeypatch.setattr(storage, "MEMO_RECORDS", 8)
    monkeypatch.setattr(storage, "MEMO_WORDS", 64)
    monkeypatch.setattr(storage, "GROUP_RECORDS", 2)
    monkeypatch.setattr(search, "CALM_STATES", 2)
    monkeypatch.setattr(search, "THREAD_STATES", 1)
    monkeypatch.setattr(search.FreeCores, "limit", lambda self, threads, now: threads)
    monkeypatch.setattr(storage, "REFILL_STATES", 1)


@pytest.fixture
def threads(monkeypatch):
    """Those that have entered the kernel."""
    seen, run = set(), search.search
    monkeypatch.setattr(search, "search", lambda *given: seen.add(threading.get_ident()) or run(*given))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in SPACES.glob("*.aut")))
def test_conformance_spaces(name):
    space = explore_model(load_model(MODELS / f"{name}.rpoo"))
    assert same_up_to_numbering(list(space.lts.edges()), edges_in(SPACES / f"{name}.aut"))


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(5))
def test_kernel_agrees_with_plain_search(batch, write, request):
    if batch % 2:
        request.getfixturevalue("cramped")
    sizes, errors, labels = [], 0, set()
    for seed in range(100 * batch, 100 * batch + 100):
        model = load_model(write("random.rpoo", random_model(seed, protocols=batch == 4)))
        try:
            expected = plain_search(model, limit=300)
        except TooLarge:
            continue
        except ModelError as error:
            with pytest.raises(ModelError) as raised:
                explore_model(model, threads=2)
            assert len(raised.value.trace) == error.depth, seed
            assert leads_to_an_error(model, raised.value.trace), seed
            errors += 1
            continue
        space = explore_model(model, threads=2)
        assert as_plain_graph(space) == expected, seed
        deadlocks = sum(not edges for edges in expected.values())
        assert count_model(model) == (len(expected), space.lts.transitions, deadlocks), seed
        sizes.append(len(expected))
        labels.update(space.lts.labels)
    assert sum(size > 20 for size in sizes) >= 15
    assert errors
    for sign in ("new W#2", ":end", "!", ":-", " & "):
        assert any(sign in label for label in labels)


@pytest.mark.parametrize(
    ("name", "constants"),
    [
        ("workers", {"POOL": "3", "JOBS": "3"}),
        ("philosophers", {"N": "7"}),
        ("ring", {"N": "5"}),
        ("courier", {}),
    ],
)
def test_threads_and_batch_sizes_leave_the_numbering_alone(name, constants, request, threads):
    model = load_model(MODELS / f"{name}.rpoo", constants=constants)
    alone = list(explore_model(model, threads=1).lts.edges())
    request.getfixturevalue("cramped")
    threads.clear()
    assert list(explore_model(model, threads=3).lts.edges()) == alone
    assert len(threads) > 1


def test_the_numbering_does_not_depend_on_which_class_is_learned_first(write):
    text = """
    class Maker {
      place go = 1  place left  place right
      transition one { take go  put left }
      transition two { take go  put right }
      transition late { take left  empty go, right  do x = new B()  put right }
      transition soon { take right  do x = new A() }
    }
    class A { place p = 1  transition t { take p } }
    class B { place p = 1  transition t { take p } }
    system { maker = Maker() }
    """
    lts = explore_model(load_model(write("two.rpoo", text))).lts
    both = [[label for label, _ in lts.successors(state)] for state in range(lts.states)]
    assert ["A#1:t", "B#1:t"] in both
    assert ["B#1:t", "A#1:t"] not in both


def test_equal_events_of_different_groups_count_once(write, cramped):
    twins = "".join(
        f"transition t{n} {{ take n(x)  when x < 9  do self.m() & end  put n({n}) }}" for n in range(6)
    )
    text = f"class C {{ place n: int = each 0..20  {twins} }}  system {{ c = C()  d = C()  e = C() }}"
    assert count_model(load_model(write("twins.rpoo", text))) == (8, 12, 1)


def test_a_large_search_on_several_threads():
    model = load_model(MODELS / "philosophers.rpoo", constants={"N": "12"})
    assert count_model(model, threads=3) == (3**12, 7 * 12 * 3**10, 2)


@pytest.fixture
def narrow(write):
    """Under 400 states wait at a time. Two counters start in one word, and grow into the next."""
    flags = [f"f{number}" for number in range(52)]
    text = f"""
    class C {{
      place {"  place ".join(flags)}  place a = 300  place b = 300
      transition fill {{ empty f0  put {", ".join(flags)} }}
      transition left {{ take f0, a  put f0 }}
      transition right {{ take f0, b  put f0 }}
    }}
    system {{ c = C() }}
    """
    return load_model(write("narrow.rpoo", text))


def test_threads_share_a_narrow_frontier(narrow, threads):
    alone = explore_model(narrow, threads=1).lts
    threads.clear()
    space = explore_model(narrow, threads=2)
    assert len(threads) == 2
    assert (space.lts.states, space.lts.transitions) == (1 + 301**2, 1 + 2 * 300 * 301)
    assert space.lts.targets.tolist() == alone.targets.tolist()
    assert {slot.name for slot in space.configuration(space.lts.states - 1).bags}.isdisjoint("ab")


def test_fewer_threads_run_for_a_while_if_cores_are_busy():
    free = search.FreeCores()
    free.note(4, cpu_seconds=3.8, started=0, now=1)
    assert free.limit(4, now=1) == 4
    free.note(4, cpu_seconds=2.1, started=1, now=2)
    assert [free.limit(4, now) for now in (2, 9, 11)] == [2, 2, 4]
    free.note(2, cpu_seconds=0.5, started=11, now=12)
    assert free.limit(4, now=12) == 1


def test_a_narrow_search_keeps_to_one_thread_near_its_limit(narrow, threads):
    with pytest.raises(LimitError, match="with 50,001 states"):
        count_model(narrow, limits=Limits(max_states=50_000), threads=2)
    assert len(threads) == 1


@pytest.mark.slow
@pytest.mark.parametrize("objects", [40, 70, 300])
def test_states_of_several_words(objects, write):
    text = f"""
    class Node(next: Node, first: int) {{
      place token = first
      place laps: 0..2 = 0
      transition pass {{ take token, laps(n)  when n < 2  do next.go()  put laps(n + 1) }}
      transition get {{ do _?go()  put token }}
    }}
    system {{ for i in 0..{objects - 1} {{ n[i] = Node(n[(i + 1) % {objects}], if i == 0 then 1 else 0) }} }}
    """
    model = load_model(write("ring.rpoo", text))
    assert count_model(model) == (4 * objects + 1, 4 * objects, 1)
    if objects < 100:
        assert as_plain_graph(explore_model(model)) == plain_search(model)


def test_hundreds_of_created_objects(write):
    text = """
    class Maker { place budget = 200  transition make { take budget  do w = new Thing() } }
    class Thing { }
    system { maker = Maker() }
    """
    lts = explore_model(load_model(write("things.rpoo", text))).lts
    assert [label for _, label, _ in lts.edges()] == [f"maker:new Thing#{n}()" for n in range(1, 201)]


def test_a_chain_of_100000_steps(write):
    text = "class C { place left = 100000  transition step { take left } }  system { c = C() }"
    assert count_model(load_model(write("chain.rpoo", text))) == (100_001, 100_000, 1)


@pytest.mark.slow
def test_one_state_with_more_successors_than_a_batch(write):
    text = """
    class C { place go = 1  place n: int  transition t { take go  choose x in 1..40000  put n(x / 2) } }
    system { c = C() }
    """
    assert count_model(load_model(write("wide.rpoo", text))) == (20_002, 20_001, 20_001)


def test_a_place_with_many_markings(write):
    text = "class C { place p: int = each 1..14  transition t { take p(_) } }  system { c = C() }"
    assert count_model(load_model(write("subsets.rpoo", text))) == (2**14, 14 * 2**13, 1)


def test_a_transition_is_lazy_only_if_no_eager_one_does_the_same(write):
    text = """
    class C {
      place a = 1  place b
      lazy transition one { take a  do self.m() }
      transition two { take a  do self.m() }
      lazy transition three { take a  do self.m()  put b }
    }
    system { c = C() }
    """
    space = explore_model(load_model(write("lazy.rpoo", text)))
    assert [space.events[label].lazy for label in space.lts.label_ids] == [False, True]


@pytest.mark.slow
def test_states_with_a_fact():
    space = explore_model(load_model(MODELS / "courier.rpoo"))
    kinds = {fact for state in range(space.lts.states) for fact in space.configuration(state).facts()}
    for wanted in itertools.islice(sorted(kinds, key=str), 0, None, math.ceil(len(kinds) / 15)):
        found = space.weights(lambda *held, wanted=wanted: held == wanted[:2]) == wanted[2]
        assert found.tolist() == [wanted in space.configuration(s).facts() for s in range(space.lts.states)]
    assert not space.weights(lambda *held: False).any()
    assert {fact[:2] for fact in kinds} <= set(space.items())


def test_a_state_space_exactly_at_the_limit_is_whole():
    assert count_model(load_model(MODELS / "vending.rpoo"), limits=Limits(max_states=11)).states == 11
