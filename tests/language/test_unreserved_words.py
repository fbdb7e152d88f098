"""A word that is a keyword in one position is a name in all others: a model means the same with any other."""

import pytest

WORDS = ["connected", "ordered", "property", "try", "type", "covers", "null", "split", "join", "starts_with"]
WORDS += ["after", "due", "ms", "s", "min"]

# `@` is the word. The first of each pair is a model of the first release.
MODELS = {
    "constant": [
        """const A = @  const @ = 2  const B = @  class C { place p: 0..@ = @
        transition t { take p(@)  choose x in @..@  do self.m(x, @) } }
        system { for i in 1..@ { c[i] = C() } }""",
        """const A = @  type T = @..@  const @ = 2  const B = @  type U = T  class C { place p: U = @
        transition t { take p(@)  choose x: 0..@ try @, @ - 1  when x <= @ covers 'R'
        do o = new Out & o.m(x) & o.n() if @ == @ } }
        system { c = C() }""",
    ],
    "variable": [
        """class C(n: int) { place p: int = 1, 2
        transition t { take p(@)  do self.m(@) }
        transition u { do _?m(_)  choose @ in [3]  do self.n(@) & self.n(@) for @ in [4] } }
        system { let @ = 1  let n = @  c = C(n)  for @ in [@] { d[@] = C(@) } }""",
        """class C { place p = 1  place q: int
        transition t { take p  choose @: int try 5  choose y: 0..@ try @
        do o = new Out & o.m({f: @}, y) & self.m({f: @}, y)  put q(@) if @ > 0 }
        transition u { do _?m({f: @}, _) & self.n([@]) } }
        system { c = C() }""",
    ],
    "parameter": [
        "class C(@: int) ordered { transition t { do self.m(@) & end } } system { c = C(1) }",
        """environment class C(@: {a: int}) connected { transition t { do self.m(@.a) & end } }
        system { c = C({a: 1}) }""",
    ],
    "place and transition": [
        """class C { place @ = 1  place p  transition @ { take @  put p }  transition u { read p  empty @ } }
        system { c = C() }""",
        """class C { place p = 1  place @  transition t { take p  put @ if true, @ covers 'R' }
        transition @ { take 2 * @ covers 'R' } }  system { c = C() }""",
    ],
    "among arcs": [
        """class C { place @: int = 1  place p = 2  place q: int
        transition t { take p, @(x)  put q(x), @(x + 1) }
        transition u { put q(0)  take @(@), @ * p  do self.m(1, @) } }  system { c = C() }""",
        """class C { place @ = 1  place p  transition t { take @  put @ * p, p  let @ = 2 covers 'R' }
        transition u { read p  take p, p  put p if {take: 1, @: 2}.@ > 2 } }  system { c = C() }""",
    ],
    "class": [
        """class @ { transition t { do end } }  class D(x: @) ordered { transition t { do y = new @ & end } }
        system { c = @()  d = D(c) }""",
        "environment class @ ordered connected { transition t { do end } }  system { c = @() }",
    ],
    "ordered class": [
        "class @ ordered { transition t { do end } }  system { c = @() }",
        "environment class @ connected { transition t { do end } }  system { c = @() }",
    ],
    "object and message": [
        """class C { transition t { do x?@(n) & x.@(n, 1) } }
        system { let o = @  c = C()  @ = C()  pending @:c.@(1)  pending o:@.@(2) }""",
        """class C { transition t { do x?@({@: n}) & x.@({@: n}.@, 1) if n == 1 } }
        system { let r = {@: 1}  @ = C()  for i in [r.@] { pending @:@.@({@: i}) } }""",
    ],
    "function": [
        "fun @(@) = @ + 1  class C { transition t { do self.m(@(1)) & end } }  system { c = C() }",
        """fun @(n) = if n == 0 then 0 else @(n - 1)
        class C { transition t { choose x: 0..@(1) try @(2)  do o = new Out & o.m(x) & end } }
        system { c = C() }""",
    ],
    "member": [
        """enum E { @, e }  class C { place p: E = @, e  transition t { take p(@)  do self.m(@) } }
        system { c = C() }  property @ { true }""",
        """enum E { @ }  class C { transition t { choose x: E try @  do o = new Out & o.m(x) & end } }
        system { c = C() }""",
    ],
    "type": [
        """enum @ { e }  class C { place p: @ = e  transition t { take p(x)  do self.m(x) } }
        system { for x in @ { c[x] = C() } }""",
        """type @ = {a: int}
        class C { transition t { choose x: @ try {a: 1}  choose y: @  do o = new Out & o.m(x, y) & end } }
        system { c = C() }""",
    ],
}


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("role", MODELS)
@pytest.mark.slow
def test_a_word_is_a_name_like_any_other(labels, role, word):
    released, recent = MODELS[role]
    for model in (released, f"{recent}  environment class Out connected {{}}"):
        expected = {label.replace("xyz", word) for label in labels(model.replace("@", "xyz"))}
        assert expected
        assert labels(model.replace("@", word)) == expected
