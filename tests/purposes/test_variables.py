import random
import re
from collections import Counter
from itertools import islice

import pytest

import rpoo
from rpoo._support.errors import InputError, LimitError, NoTestError
from rpoo.graphs.search import reachable
from rpoo.ioco.lazy.automaton import LazyAutomaton
from rpoo.ioco.lazy.view import LazyView
from rpoo.language.values import Ref, created_ref
from rpoo.purposes import candidates
from rpoo.purposes.assignments import Assignments
from rpoo.purposes.reading import read_purpose
from rpoo.purposes.table import tabulate
from rpoo.semantics.events import successors
from rpoo.semantics.objects import initial_configuration
from rpoo.specification.specification import read_specification
from tests.paths import MODELS, ROOT
from tests.purposes.expansion import Expansion, random_errands, random_purpose
from tests.purposes.support import model_named, random_run, verdict

CONFERENCE = MODELS / "conference.rpoo"
TRIPS = """
class Desk(user: User) {
  place tickets = 2
  transition start { take tickets  do user?go(site) & w = new Walker(user, site) & -w }
}
class Walker(user: User, site: int) {
  place ready = 1
  place away
  transition leave { take ready  do user.left(site)  put away }
  transition back  { take away  do user?recall() & user!home() & end }
  transition lose  { take away  do user?drop() & user!lost() & end }
}
environment class User(desk: Desk) {
  place out: Walker
  transition go     { choose site in 1..2  do desk!go(site) }
  transition note   { do w?left(_)  put out(w) }
  transition recall { take out(w)  do w.recall() }
  transition drop   { take out(w)  do w.drop() }
  transition hear   { do _?home() }
  transition mourn  { do _?lost() }
}
system { desk = Desk(user)  user = User(desk) }
"""


def cases(write, seeds, **options):
    """Those whose steps have all their variables, and give each its value in time."""
    for seed in seeds:
        text = random_purpose(seed)
        steps = "".join(
            line.partition(" when")[0] for line in text.split("\n") if not line.startswith("avoid")
        )
        if set(re.findall(r"\$\w", text)) == set(re.findall(r"\$\w", steps)):
            specification = read_specification(write("m.rpoo", random_errands(seed, **options)))
            try:
                purpose = read_purpose(write("p.purpose", text), specification.model)
            except InputError as error:
                assert "may have no value here" in str(error)
            else:
                yield seed, specification, text, purpose


@pytest.mark.slow
def test_a_purpose_has_the_traces_of_its_expansion_with_one_order_of_events(write, seeds=range(16)):
    outlooks = Counter()
    for seed, specification, text, purpose in cases(write, seeds):
        purposes = purpose, Expansion(text, specification.model)
        ours, theirs = (LazyAutomaton(specification, purpose=each, view=LazyView) for each in purposes)
        ours.view.expect_large_sets()

        def targets(pair, ours=ours, theirs=theirs, case=(seed, text)):
            sets = ours.after_set(pair[0]), theirs.after_set(pair[1])
            own, other = ({**each.allowed.inputs, **each.allowed.outputs} for each in sets)
            assert (sets[0].outlook, own.keys()) == (sets[1].outlook, other.keys()), case
            outlooks[sets[0].outlook] += 1
            return [(own[label], other[label]) for label in own if sets[0].outlook == "open"]

        list(islice(reachable([(0, 0)], targets), 15))
    assert min(outlooks[each] for each in ("accepted", "refused", "open")) > 0


@pytest.mark.slow
def test_the_table_for_test_graphs_gives_each_run_the_verdict_of_the_expansion(write, seeds=range(40, 52)):
    verdicts = Counter()
    for seed, specification, text, purpose in cases(write, seeds):
        space, expansion = specification.explore(), Expansion(text, specification.model)
        table, lts = tabulate(purpose, space), space.lts

        def settled(place, ours, theirs, table=table, space=space, expansion=expansion):
            theirs = expansion.settle_in(theirs, expansion.facts and space.configuration(place))
            return place, int(table.settles[ours, table.state_class[place]]), theirs

        due = [settled(0, 0, 0)]
        seen = set(due)
        while due and len(seen) < 400:
            place, ours, theirs = due.pop()
            found = verdict(purpose, ours)
            assert found == verdict(expansion, theirs), (seed, text)
            verdicts[found] += 1
            for edge in range(*lts.offsets[place : place + 2]) if found == "open" else ():
                label = lts.label_ids[edge]
                moved = (
                    table.moves[ours, table.label_class[label]],
                    expansion.step(theirs, space.events[label]),
                )
                if (entry := settled(int(lts.targets[edge]), *moved)) not in seen:
                    seen.add(entry)
                    due.append(entry)
    assert verdicts["accept"] and verdicts["open"]


def renamed(value, names):
    if isinstance(value, tuple):
        items = [renamed(item, names) for item in value]
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    return names.get(value, value) if isinstance(value, Ref) else value


@pytest.mark.slow
def test_a_name_that_is_used_again_counts_as_another_object(write, seeds=range(60, 76)):
    reused = 0
    for seed, specification, text, purpose in cases(write, seeds, ending=True):
        model, chance = specification.model, random.Random(seed)
        expansion = Expansion(text, model)
        for _ in range(4):
            configuration, names, made, ours, theirs = initial_configuration(model), {}, 0, 0, 0
            for _ in range(30):
                ours = purpose.settle(ours, configuration.facts())
                theirs = expansion.settle(theirs, renamed(tuple(configuration.facts()), names))
                assert (ours in purpose.accepting) == (theirs in expansion.accepting), (seed, text)
                if not (options := list(successors(model, configuration))):
                    break
                weights = [1 if "go" in str(event.label) else 30 for event, _ in options]
                [(event, configuration)] = chance.choices(options, weights)
                for action in event.label.actions:
                    if action.kind == "new":
                        made, reused = made + 1, reused + (action.other in names)
                        names[action.other] = created_ref("Agent", made)
                ours, theirs = (
                    purpose.step(ours, event.label),
                    expansion.step(theirs, renamed(event.label, names)),
                )
    assert reused > 5


def judged(write, purpose, *trace):
    return rpoo.judge(write("m.rpoo", TRIPS), list(trace), purpose=write("p.purpose", purpose)).verdict


OUT_AND_HOME = "$a:user.left($site) when $site == 1\n$a:user.home()\n"
BOTH_OUT = ["user:desk.go(1)", "Walker#1:user.left(1)", "user:desk.go(2)", "Walker#2:user.left(2)"]


def recalled(walker):
    return [f"user:{walker}.recall()", f"{walker}:user.home()"]


def test_the_same_object_must_come_home(write):
    assert judged(write, OUT_AND_HOME, *BOTH_OUT, *recalled("Walker#1")) == "PASS"
    assert judged(write, OUT_AND_HOME, *BOTH_OUT, *recalled("Walker#2")) == "INCONCLUSIVE"


def test_a_variable_lapses_with_its_objects_name(write):
    lost = [*BOTH_OUT[:2], "user:Walker#1.drop()", "Walker#1:user.lost()"]
    again = [*lost, "user:desk.go(2)", "Walker#1:user.left(2)", *recalled("Walker#1")]
    assert judged(write, "Walker#1:user.left(1)\nWalker#1:user.home()", *again) == "PASS"
    assert judged(write, OUT_AND_HOME, *again) == "INCONCLUSIVE"
    assert judged(write, "$a:user.lost\n$b:user.home when $a != $b", *again) == "PASS"
    assert judged(write, "avoid $a:user.lost\n$a:user.home", *again) == "PASS"


ONLY_THE_FIRST = "avoid go(2) {\n$a:user.left(1)\n}\n$a:user.home"


@pytest.mark.parametrize("ending", ["drop lost refused", "recall home accepted"])
def test_a_purpose_refuses_once_the_last_object_that_it_follows_is_freed(write, ending):
    request, reply, outlook = ending.split()
    specification = read_specification(write("m.rpoo", TRIPS))
    purpose = read_purpose(write("p.purpose", ONLY_THE_FIRST), specification.model)
    automaton, state = LazyAutomaton(specification, purpose=purpose), 0
    for label in [*BOTH_OUT, f"user:Walker#1.{request}()", f"Walker#1:user.{reply}()"]:
        after_set = automaton.after_set(state)
        assert after_set.outlook == "open"
        state = {str(k): v for each in after_set.allowed[:2] for k, v in each.items()}[label]
    assert automaton.after_set(state).outlook == outlook


def test_the_table_refuses_where_the_purpose_does_and_only_at_a_lapse(write):
    specification = read_specification(write("m.rpoo", TRIPS))
    purpose = read_purpose(write("p.purpose", ONLY_THE_FIRST), specification.model)
    space, lapses = specification.explore(), []
    table, lts = tabulate(purpose, space), space.lts

    def targets(pair):
        place, at = pair
        for edge in range(*lts.offsets[place : place + 2]) if verdict(purpose, at) == "open" else ():
            label, target = lts.label_ids[edge], int(lts.targets[edge])
            moved, after = purpose.step(at, space.events[label]), space.configuration(target)
            settled = table.settles[table.moves[at, table.label_class[label]], table.state_class[target]]
            assert settled == purpose.settle_in(moved, after)
            if settled != moved:
                lapses.append(space.configuration(place).created_names > after.created_names)
            yield target, int(settled)

    list(reachable([(0, 0)], targets))
    assert lapses and all(lapses)


@pytest.mark.slow
def test_to_watch_the_names_changes_no_other_purposes_verdict(write, seeds=range(100, 160)):
    watched = Counter()
    for seed, specification, text, purpose in cases(write, seeds, ending=True):
        if not isinstance(purpose, Assignments):
            continue
        model, chance = specification.model, random.Random(seed)
        always = Assignments(purpose.steps, creates=False)
        always.facts = [*always.facts, candidates.name_in_use(None)]
        watched[len(always.facts) == len(purpose.facts)] += 1
        for _ in range(3):
            configuration, states = initial_configuration(model), [0, 0]
            while options := list(successors(model, configuration)):
                event, configuration = chance.choice(options)
                pairs = zip((purpose, always), states, strict=True)
                states = [each.settle_in(each.step(at, event.label), configuration) for each, at in pairs]
                assert verdict(purpose, states[0]) == verdict(always, states[1]), (seed, text)
    assert watched[True] and watched[False]


def test_a_lapse_is_written_as_aut_only_if_the_labels_tell_it(cli, write, tmp_path):
    purpose, output = write("p.purpose", ONLY_THE_FIRST), tmp_path / "p.aut"
    told = write("m.rpoo", TRIPS)
    assert cli("purpose", told, purpose, "-o", output).status == 0
    assert rpoo.generate(told, purpose).transitions == rpoo.generate(told, output).transitions
    remembering = "place seen: Walker  transition forget { take seen(_) }  transition note"
    text = TRIPS.replace("put out(w)", "put out(w), seen(w)").replace("transition note", remembering)
    refused = cli("purpose", write("n.rpoo", text), purpose, "-o", output)
    assert refused.status == 2 and "the labels do not tell when" in refused.err


def test_an_assignment_that_a_stretch_rules_out_cannot_begin_again(write):
    purpose = "go($site)\navoid left($site) {\nlater go($site)\n}"
    model = write("m.rpoo", TRIPS.replace("tickets = 2", "tickets = 3"))
    run = [*BOTH_OUT[:2], "user:desk.go(1)", "user:desk.go(1)"]
    for site, expected in [(1, "INCONCLUSIVE"), (2, "PASS")]:
        log = run[:2] + [line.replace("1", str(site)) for line in run[2:]]
        assert rpoo.judge(model, log, purpose=write("p.purpose", purpose)).verdict == expected


@pytest.mark.parametrize("guard", ["$m < $n", "$m > $n"])
def test_each_order_of_independent_events_that_the_purpose_sees_is_followed(write, guard):
    model = """
        class Part { transition work { do _?job(n) & self.did(n) }  transition rest { do _?did(_) } }
        class Desk(a: Part, b: Part) { transition start { do _?go() & a.job(1) & b.job(2) } }
        environment class User(desk: Desk) { place p = 1  transition go { take p  do desk!go() } }
        system { a = Part()  b = Part()  desk = Desk(a, b)  user = User(desk) }
    """
    specification = read_specification(write("m.rpoo", model))
    purpose = read_purpose(write("p.purpose", f"did($m)\ndid($n) when {guard}"), specification.model)
    automaton = LazyAutomaton(specification, purpose=purpose, view=LazyView)
    automaton.view.expect_large_sets()
    [state] = automaton.allowed(0).inputs.values()
    assert automaton.after_set(state).outlook == "accepted"


def test_a_variable_that_only_an_avoid_has_stands_for_any_value(write):
    run = [*BOTH_OUT, *recalled("Walker#1")]
    assert judged(write, "avoid left($site) when $site > 2\nhome", *run) == "PASS"
    assert judged(write, "avoid left($site) when $site > 1\nhome", *run) == "INCONCLUSIVE"


@pytest.mark.slow
def test_one_forms_way_out_and_the_others_way_home_is_not_accepted(write):
    model = model_named("conference")
    text = "$form:screen[reviewer1].show_review\n$form:coordinator.register\n"
    same = read_purpose(write("same.purpose", text), model)
    loose = read_purpose(write("loose.purpose", text.replace("$form", "Form")), model)
    crossed = own = 0
    for seed in range(16):
        left, ours, theirs = set(), 0, 0
        for label in random_run(model, random.Random(seed), 200):
            ours, theirs = same.step(ours, label), loose.step(theirs, label)
            left.update(re.findall(r"(Form#\d):screen\[reviewer1\].show_review", str(label)))
            if home := re.search(r"(Form#\d):coordinator!register", str(label)):
                assert (ours in same.accepting) == (home[1] in left)
                own += home[1] in left
                crossed += theirs in loose.accepting and home[1] not in left
                break
    assert crossed and own


@pytest.mark.slow
def test_same_objects_makes_variables_and_both_forms_give_one_graph(cli, tmp_path):
    scenario = ROOT / "purposes" / "branching.scenario"
    options = ["--same-objects", "--open-arguments", "--message", "finish", "--message", "register"]
    text = cli("purpose", CONFERENCE, scenario, *options).out
    assert text.splitlines() == [
        "Screen $screen1:Form $form1!finish(...)",
        "later $form1:coordinator!register(...)",
        "later Screen $screen2:Form $form2!finish(...) when $screen2 != $screen1 and $form2 != $form1",
        "later $form2:coordinator!register(...)",
    ]
    graphs = []
    for name in ("p.purpose", "p.aut"):
        assert cli("purpose", CONFERENCE, scenario, *options, "-o", tmp_path / name).status == 0
        assert cli("generate", CONFERENCE, tmp_path / name, "-o", tmp_path / "graph.aut").err == ""
        graphs.append((tmp_path / "graph.aut").read_text())
    assert graphs[0] == graphs[1]


def test_a_file_is_written_as_aut_or_the_command_says_why_not(cli, write, tmp_path):
    model, output = write("m.rpoo", TRIPS), tmp_path / "p.aut"
    purpose = write("p.purpose", "avoid go(2)\n$a:user.left\nlater $a:*\n$b:user.home when $a != $b")
    assert cli("purpose", model, purpose, "-o", output).status == 0
    graphs = [rpoo.generate(model, each) for each in (purpose, output)]
    assert graphs[0].transitions == graphs[1].transitions
    refused = cli("purpose", model, write("q.purpose", "reach exists Walker $w\n$w:end"), "-o", output)
    assert refused.status == 2 and "has no conditions" in refused.err
    timed = cli("purpose", MODELS / "timed_conference.rpoo", write("t.purpose", "$a:end"), "-o", output)
    assert "has timers" in timed.err


def test_no_test_names_the_step_and_the_avoid_that_blocks_it(write):
    purpose = write("p.purpose", "new $a\navoid $a:user.left {\n$a:user.home\n}")
    with pytest.raises(
        NoTestError, match=r"(?s)3: `\$a:user.home` is the first.*`avoid \$a:user.left` blocks"
    ):
        rpoo.generate(write("m.rpoo", TRIPS), purpose)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("left($x) when $y > 1", r"1:15: error: `\$y` may have no value here"),
        ("left($x) or home\nlost when $x > 1", r"2:11: error: `\$x` may have no value here"),
        ("avoid $agnet:end\n$agent:user.home", r"no step has `\$agnet`; did you mean `\$agent`"),
        ("reach not exists $a", r"`\$a` needs a value before this `not`"),
        ("left($x) when $x > SITES", "1:20: error: unknown name `SITES`"),
        ("left($x) when $x >", "1:18: error: expected"),
        ("left($x) when", "1:10: error: `when` needs an expression"),
        ("left($x) when $x + 1", "needs a boolean"),
        ("$a:user.left when $a > 1", r"1:22: error: .*, with \$a = Walker#1"),
        ("$a", r"write `\$a:\*`"),
        ("left($)", r"a variable is `\$` and a name"),
        ("user[$x]:*", "an index cannot be a variable"),
    ],
)
def test_a_mistake_is_told_with_its_place(write, text, problem):
    with pytest.raises(InputError, match=problem):
        judged(write, text, *BOTH_OUT)


def test_a_when_may_have_records_and_go_on_over_lines(write):
    text = "avoid left($x) when {at: $x} == {at: 3} or // far\n  {at: [$x]} in [{at: [N]}] { left(2) }"
    assert judged(write, text.replace("N", "4"), *BOTH_OUT) == "PASS"
    assert judged(write, text.replace("N", "1"), *BOTH_OUT) == "INCONCLUSIVE"


def test_too_many_assignments_stop_the_work(write, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_AT_ONCE", 2)
    with pytest.raises(LimitError, match="over 2 assignments at a time"):
        rpoo.generate(write("m.rpoo", TRIPS), write("p.purpose", "$a:user.left\n$a:user.home"))
