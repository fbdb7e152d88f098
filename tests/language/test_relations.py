import pytest

import rpoo
from rpoo.editor.mending import keywords_after, parse_mended
from rpoo.language.problems import Problems
from rpoo.language.source import Source

MODEL = """
class Store { transition keep { do client?put(_, _) & client.done(_) } }
environment class Client(store: Store) connected { transition ask { do store!put('a', [1]) } }
system { store = Store()  client = Client(store) }
"""
PARTS = {
    "on": "on put(k, v)",
    "change": "reverse v",
    "compare": "compare done(x)",
    "expect": "expect source == []",
}


def with_relation(**parts):
    return f"{MODEL}relation r {{ {'  '.join((PARTS | parts).values())} }}"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"on": "on putt(k, v)"}, "no class sends `putt`; did you mean `put`?"),
        ({"on": "on put(v)"}, "`put` is sent with 2 arguments, not 1"),
        ({"on": "on put(k + 1, v)"}, "a pattern is"),
        ({"on": "on put(k, v) when 1"}, "`when` needs a boolean"),
        ({"on": "on put(k, v), put(k, _)"}, "a variable that every message after `on` has"),
        ({"on": "choose source in [1]  on put(k, v)"}, "`choose` needs a new name"),
        ({"change": "revers v"}, "did you mean `reverse`?"),
        ({"change": "reverse input"}, "did you mean `inputs`?"),
        ({"change": "reverse v  permute v"}, "one change, `compare` and `expect`, in that order"),
        ({"change": "delete v"}, "write `delete input`, or `delete from xs`"),
        ({"change": "add 1 after input"}, "an input is a message"),
        ({"change": "add put(k) before input"}, "sent with 2 arguments"),
        ({"change": "scale v by 'x'"}, "`scale` needs an integer"),
        ({"change": "paraphrase k with ['a', 'b']"}, "a list of lists"),
        ({"change": "substitute k with x"}, "unknown name `x`"),
        ({"compare": "compare done(x) as each 1"}, "`each` needs a list"),
        ({"expect": ""}, "`expect`"),
        ({"expect": "expect true"}, "this looks at no output"),
        ({"expect": "expect folowup == source"}, "did you mean `followup`?"),
        ({"expect": "expect source != followup in any order"}, "two lists with `==`"),
        ({"expect": "expect 1 within source"}, "`within` needs a list"),
    ],
)
def test_a_mistake_gets_one_error_on_its_line(parts, message):
    with pytest.raises(rpoo.InputError) as caught:
        rpoo.parse_model(with_relation(**parts))
    (error,) = caught.value.diagnostics
    assert message in error.message
    assert error.span.line == 5


def test_a_message_of_the_other_side_gets_a_warning():
    (warning,) = rpoo.parse_model(with_relation(compare="compare put(x, _)")).warnings
    assert "`put` is no output" in warning.message


def test_no_word_of_a_relation_is_reserved():
    words = ["relation", "on", "add", "delete", "compare", "expect", "with", "to", "within", "any", "order"]
    constants = "".join(f"const {word} = 1\n" for word in words)
    model = rpoo.parse_model(constants + with_relation(change=f"add {' + '.join(words)} to v"))
    assert model.relations[0].operand({}) == len(words)


def test_an_editor_mends_and_completes_a_relation():
    (relation,) = parse_mended(Source("", "relation r { on put(k, v) scale k"), Problems())
    assert relation.change.target.text == "k"
    assert {"permute", "when"} <= set(keywords_after("relation r { on put(k, v) "))
