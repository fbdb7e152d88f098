"""`rpoo lsp` as an editor sees it. All tests share one server, in which numba cannot be imported."""

import json
import re
import subprocess
import sys
import unicodedata

import pytest
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.editor.client import Editor

in_editor = pytest.mark.asyncio(loop_scope="module")

WITHOUT_NUMBA = (
    "import runpy, sys; sys.modules['numba'] = None; runpy.run_module('rpoo', run_name='__main__')"
)

PARTS = """\
// What a drink costs.
const PRICE = 1 + 2
enum Drink { tea, café }
type Order = {drink: Drink, sugar: int}
fun twice(n) = 2 * n

environment class User(machine: Machine) {
  transition ask { choose d in Drink  do machine.order({drink: d, sugar: 0}) }
  transition drink { do _?serve(_) }
}
"""
SHOP = """\
import "lib/parts.rpoo"
class Machine(user: User) {
  place idle = 1
  place busy: Order
  transition accept { take idle  do _?order(o)  put busy(o) }
  transition brew { take busy(o)  when o.sugar < twice(PRICE)  do user.serve(o.drink)  put idle }
  transition rest { read idle }
}
system { shop = Machine(guest)  guest = User(shop) }
property calm { forall m in Machine: m.idle <= 1 and not after(m:guest.serve(café)) }
"""
GOAL = """\
guest:shop.order
later shop:User.serve(café)
reach token shop.idle
"""


@pytest_lsp.fixture(
    scope="module", config=pytest_lsp.ClientServerConfig([sys.executable, "-c", WITHOUT_NUMBA, "lsp"])
)
async def client(started: pytest_lsp.LanguageClient):
    started.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    await started.initialize_session(
        types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code"))
    )
    yield
    await started.shutdown_session()


@pytest_asyncio.fixture(loop_scope="module")
async def editor(client, tmp_path):
    """With the shop, its parts and a purpose on the disk, and the shop open."""
    editor = Editor(client, tmp_path.resolve())
    for name, text in (("shop.rpoo", SHOP), ("lib/parts.rpoo", PARTS), ("goal.purpose", GOAL)):
        editor.save(name, text)
    assert await editor.type("shop.rpoo", SHOP) == []
    yield editor
    for name in list(editor.texts):
        await editor.close(name)
    assert client.messages == []


def changed(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "marked": lambda text: "\ufeff" + text,
    "separators": lambda text: "// \f \u2028 \x85\n" + text,
}


@in_editor
@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.slow
async def test_places_are_right_after_accents_and_emoji(editor, saved):
    line = "const {0} = 1  const B = ['é😀👩‍🔬', {1}]\n"
    rest = "const C = ['ñ🙂', {0}, ({0})]\nsystem {{}}\n"
    text = saved((line + rest).format("ÉTÉ", "ÉTTÉ"))
    [(marked, message)] = await editor.type("a.rpoo", text)
    assert (unicodedata.normalize("NFC", marked), message) == (
        "ÉTTÉ",
        "unknown name `ÉTTÉ`; did you mean `ÉTÉ`?",
    )
    [fixed] = await editor.fixes("a.rpoo", "TT|")
    assert fixed == changed(text, marked, "ÉTÉ")
    assert await editor.type("a.rpoo", fixed) == []
    assert await editor.rename("a.rpoo", "🙂', |", "X") == {"a.rpoo": saved((line + rest).format("X", "X"))}


@in_editor
async def test_the_diagnostics_are_those_of_check(editor, cli):
    for old, new in [
        ("put idle", "put idel"),
        ("busy(o) }", "busy(o }"),
        ("user.serve", "user.srve"),
        ("m.idle", "m.x"),
    ]:
        editor.save("shop.rpoo", text := changed(SHOP, old, new).replace("guest.serve", "*.order"))
        await editor.type("shop.rpoo", text)
        told = json.loads(cli("check", editor.folder / "shop.rpoo", "--json").out)
        assert told["errors"] or told["warnings"]
        assert [
            (each.severity, each.range.start.line + 1, each.range.start.character + 1, each.message)
            for each in editor.client.diagnostics[editor.uri("shop.rpoo")]
        ] == [
            (severity, each["line"], each["column"], each["message"])
            for severity, key in enumerate(("errors", "warnings"), 1)
            for each in told[key]
        ]


@in_editor
async def test_an_unsaved_import_counts_until_it_is_closed(editor):
    assert await editor.type("lib/parts.rpoo", changed(PARTS, "const PRICE", "const PRIZE")) == []
    assert editor.problems("shop.rpoo") == [("PRICE", "unknown name `PRICE`; did you mean `PRIZE`?")]
    await editor.close("lib/parts.rpoo")
    assert editor.problems("shop.rpoo") == []


@in_editor
async def test_an_imported_file_is_checked_in_its_model_even_if_that_is_closed(editor):
    await editor.close("shop.rpoo")
    assert await editor.type("lib/parts.rpoo", changed(PARTS, "machine.order", "machine.odrer")) == [
        ("odrer", "no transition of class Machine receives `odrer`; did you mean `order`?")
    ]


@in_editor
async def test_a_change_on_the_disk_is_reported_in_its_file(editor):
    for text, problems in [(PARTS + "const", 1), (PARTS, 0)]:
        editor.save("lib/parts.rpoo", text)
        event = types.FileEvent(editor.uri("lib/parts.rpoo"), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await editor.checked()
        assert len(editor.problems("lib/parts.rpoo")) == problems


@in_editor
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the model has no `system"),
        ("import 'nowhere.rpoo'", "cannot import `nowhere.rpoo`"),
        ("import 'a\0b'", "no file has such a name"),
        ("const A = " + "(" * 500, "nested deeper"),
        ("// " + "x" * 2**21, "larger than the limit"),
    ],
    ids=["empty", "missing", "null", "deep", "large"],
)
@pytest.mark.slow
async def test_bad_text_in_a_file_with_no_name(editor, text, message):
    [(_, told)] = await editor.type("untitled:1", text)
    assert message in told
    assert await editor.outline("untitled:1") == {}
    assert await editor.definition("untitled:1", "|") == []
    assert await editor.hover("untitled:1", "|") is None


@in_editor
async def test_which_model_a_purpose_is_for(editor):
    wrong, problem = "later srve\n", ("srve", "the model has no message `srve`; did you mean `serve`?")
    assert await editor.type("goal.purpose", wrong) == [problem]
    await editor.type("other.rpoo", "system {}")
    [(_, note)] = editor.problems("goal.purpose")
    assert note.startswith("no model is found")
    assert await editor.type("goal.purpose", "// For shop.rpoo.\n" + wrong) == [problem]
    assert await editor.type("lib/deep.purpose", "// For `shop.rpoo`\r\n" + wrong) == [problem]
    assert await editor.fixes("lib/deep.purpose", "sr|ve") == ["// For `shop.rpoo`\r\nlater serve\n"]
    await editor.type("shop.rpoo", SHOP.replace("serve", "srve"))
    assert editor.problems("goal.purpose") == []


@in_editor
@pytest.mark.parametrize(
    ("old", "new", "some", "none"),
    [
        ("put idle }", "put |", "idle busy each", "o PRICE"),
        ("put busy(o) }", "put busy(|", "o user self PRICE tea twice len", "idle shop d n"),
        ("take busy(o)", "take busy(o), b|u", "busy idle", "o"),
        ("o.sugar <", "o.| <", "sugar drink", "o idle take"),
        ("user.serve(o.drink)", "user.|", "serve order", "idle o"),
        ("_?order(o)", "_?|", "order", "idle"),
        ("busy: Order", "busy: [|", "Order Drink User int", "PRICE tea"),
        ("read idle }", "read idle  |", "take put do when covers", "idle o"),
        ("read idle }", "do x = new |", "User Machine", "Order"),
        ("  place idle = 1", "  pl|\n  place idle = 1", "place transition lazy", "take idle"),
        ("system {", "|\nsystem {", "class const property type", "place"),
        ("User(shop)", "User(|", "shop guest PRICE", "user"),
        ("m.idle <= 1", "m.| <= 1", "idle busy user", "machine AG"),
        ("m.idle <= 1", "(|", "m shop Machine PRICE AG after", "idle"),
        ("guest.serve(café))", "guest.|", "serve order", "shop AG"),
        ("system {", "property p { shop.|\n\nsystem {", "idle busy user", "machine AG"),
    ],
)
@pytest.mark.slow
async def test_completion_in_a_half_typed_model(editor, old, new, some, none):
    found = await editor.complete("shop.rpoo", changed(SHOP, old, new))
    assert found & {*some.split(), *none.split()} == set(some.split())


@in_editor
@pytest.mark.parametrize(
    ("line", "some", "none"),
    [
        ("|", "later avoid serve shop User", "tea idle"),
        ("later shop:guest.|", "serve order", "shop later"),
        ("shop:|", "rest guest new", "brew"),
        ("avoid serve(|", "tea PRICE shop", "serve twice"),
        ("reach |", "token exists", "shop"),
        ("reach token |", "shop Machine", "serve"),
        ("reach token shop.|", "idle busy", "shop"),
        ("serve // |", "", "serve shop later"),
    ],
)
@pytest.mark.slow
async def test_completion_in_a_half_typed_purpose(editor, line, some, none):
    found = await editor.complete("goal.purpose", f"order(\n{line}\nserve")
    assert found & {*some.split(), *none.split()} == set(some.split())


@in_editor
@pytest.mark.parametrize("is_whole", [True, False], ids=["whole", "half-typed"])
async def test_hover_definition_references_and_outline(editor, is_whole):
    broken = changed(changed(SHOP, "put idle }", "put idle, busy(o +"), "café)) }", "café)) and }")
    assert bool(await editor.type("shop.rpoo", SHOP if is_whole else broken)) != is_whole
    await editor.type("goal.purpose", GOAL if is_whole else changed(GOAL, "café)", "café,"))

    assert await editor.hover("shop.rpoo", "when |o") == "o  // a record"
    assert await editor.hover("shop.rpoo", "take bu|sy") == "place busy: Order  // in Machine"
    assert await editor.hover("shop.rpoo", "user.s|erve") == "_?serve(_)  // in User.drink"
    assert await editor.hover("goal.purpose", "Us|er") == "environment class User(machine: Machine)"
    price = "// What a drink costs.\nconst PRICE = 1 + 2" + "\n// 3" * is_whole
    assert await editor.hover("shop.rpoo", "PRICE|") == price

    assert await editor.definition("shop.rpoo", "serve(|o.drink") == ["shop.rpoo:6 o"]
    assert await editor.definition("shop.rpoo", "tw|ice") == ["lib/parts.rpoo:5 twice"]
    assert await editor.definition("shop.rpoo", "user.s|erve") == ["lib/parts.rpoo:9 serve"]
    assert await editor.definition("shop.rpoo", "m.i|dle") == ["shop.rpoo:3 idle"]
    assert await editor.definition("shop.rpoo", "lib/|parts") == ["lib/parts.rpoo:1"]
    assert await editor.definition("goal.purpose", "ca|fé") == ["lib/parts.rpoo:3 café"]

    assert await editor.references("shop.rpoo", "user.s|erve", declaration=False) == [
        "goal.purpose:2 serve",
        "lib/parts.rpoo:9 serve",
        "shop.rpoo:6 serve",
        "shop.rpoo:10 serve",
    ]
    assert await editor.references("shop.rpoo", "order(|o)") == ["shop.rpoo:5 o"] * 2
    assert await editor.references("shop.rpoo", "order(|o)", declaration=False) == ["shop.rpoo:5 o"]

    machine = {"user": {}, "idle": {}, "busy": {}, "accept": {"order": {}}, "brew": {}, "rest": {}}
    assert await editor.outline("shop.rpoo") == {"Machine": machine, "shop": {}, "guest": {}, "calm": {}}
    assert list(await editor.outline("goal.purpose")) == editor.text("goal.purpose").splitlines()


@in_editor
@pytest.mark.parametrize(
    "context",
    [
        "user.|serve",
        "_?|order",
        "put |idle",
        "{ |shop",
        "class |Machine",
        ": |User",
        "(|café",
        "|PRICE",
        "forall |m",
    ],
)
@pytest.mark.slow
async def test_rename_reaches_imports_properties_and_purposes(editor, context):
    old = re.search(r"\|(\w+)", context)[1]
    texts = {"shop.rpoo": SHOP, "lib/parts.rpoo": PARTS, "goal.purpose": GOAL}
    renamed = {name: re.sub(rf"\b{old}\b", "néw", text) for name, text in texts.items()}
    assert texts | await editor.rename("shop.rpoo", context, "néw") == renamed


@in_editor
async def test_rename_reaches_another_model_only_through_a_shared_file(editor):
    editor.save("bar.rpoo", SHOP)
    await editor.type("goal.purpose", "// For shop.rpoo\n" + GOAL)
    assert set(await editor.rename("shop.rpoo", "|twice", "double")) == {
        "shop.rpoo",
        "bar.rpoo",
        "lib/parts.rpoo",
    }
    assert set(await editor.rename("shop.rpoo", "put |idle", "free")) == {"shop.rpoo", "goal.purpose"}


@in_editor
@pytest.mark.parametrize(
    ("context", "new", "reason"),
    [
        ("put |idle", "take", "`take` is a reserved word"),
        ("put |idle", "a b", "`a b` is not a name"),
        ("put |idle", "busy", "`busy` is already declared"),
        ("order(|o)", "user", "would be an error: shop.rpoo:5"),
        ("ready(|x)", "user", "would clash"),  # The pattern would compare, and bind nothing.
        ("|PRICE", "o", "would be an error"),
        ("(|café", "null", "`null` is a reserved word"),
        ("|twice", "len", "`len` is built in"),
        ("_?|order", "serve", "would clash"),
        ("forall |m", "guest", "would clash"),
        ("(|user:", "idle", "would clash"),
        ("|place idle", "x", "no name of the model"),
    ],
)
@pytest.mark.slow
async def test_an_unsafe_rename_is_refused(editor, context, new, reason):
    text = changed(SHOP, "m.idle <= 1", "len([m.user, guest]) > 0")
    await editor.type("shop.rpoo", changed(text, "read idle", "do _?ready(x) & x.order(1)"))
    with pytest.raises(JsonRpcException, match=reason):
        await editor.rename("shop.rpoo", context, new)


@in_editor
@pytest.mark.parametrize(
    ("name", "text", "context", "reason"),
    [
        ("shop.rpoo", SHOP + "const", "put |idle", "mend this error first: shop.rpoo:11"),
        ("goal.purpose", 'avoid ".*serve.*"\norder', "user.|serve", "in double quotes at goal.purpose:1"),
        ("shop.rpoo", SHOP + 'property p { after(".*serve.*") }', "user.|serve", "quotes at shop.rpoo:11"),
        ("lib/parts.rpoo", PARTS + "class B { place idle }", "put |idle", "several things at goal.purpose:1"),
    ],
)
@pytest.mark.slow
async def test_a_rename_that_may_miss_a_use_is_refused(editor, name, text, context, reason):
    editor.save("goal.purpose", "reach token *.idle")
    await editor.type(name, text)
    with pytest.raises(JsonRpcException, match=reason):
        await editor.rename("shop.rpoo", context, "fresh")


@in_editor
async def test_rename_reaches_closed_files_anywhere_in_the_workspace(editor):
    editor.save("far/away.purpose", "// For shop.rpoo\r\nserve(café) or serve(tea)\r\n")
    folders = [types.WorkspaceFolder(editor.folder.as_uri(), "shop")]

    async def change(added, removed):
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))
        await editor.checked()

    await change(folders, [])
    renamed = await editor.rename("shop.rpoo", "user.|serve", "end")
    await change([], folders)
    assert renamed["far/away.purpose"] == "// For shop.rpoo\r\nend(café) or end(tea)\r\n"


@in_editor
async def test_prepare_rename_gives_the_name_alone(editor):
    await editor.type("shop.rpoo", changed(SHOP, "twice(PRICE)", "twice(( PRICE ))"))
    params = types.PrepareRenameParams(**editor.at("shop.rpoo", "PR|ICE"))
    assert (
        editor.marked("shop.rpoo", await editor.client.text_document_prepare_rename_async(params)) == "PRICE"
    )


@in_editor
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("take idle", "tkae idle"),
        ("user.serve", "user.serv"),
        ("o.sugar", "o.suger"),
        ("m:guest", "Machin#1:guest"),
    ],
)
@pytest.mark.slow
async def test_a_quick_fix_replaces_only_the_misspelt_word(editor, right, wrong):
    await editor.type("shop.rpoo", changed(SHOP, right, wrong).replace("guest.serve", "guest.order"))
    [fixed] = await editor.fixes("shop.rpoo", f"|{wrong}")
    assert fixed == SHOP.replace("guest.serve", "guest.order").replace(
        "m:guest", "Machine#1:guest" if "#" in wrong else "m:guest"
    )


@in_editor
async def test_formatting_keeps_line_ends_and_leaves_a_broken_file(editor):
    await editor.type("a.rpoo", "const  A=1\r\nsystem{ }  // 😀")
    assert await editor.format("a.rpoo") == "const A = 1\r\nsystem { }  // 😀\r\n"
    await editor.type("goal.purpose", "later   serve( tea )")
    assert await editor.format("goal.purpose") == "later serve(tea)\n"
    await editor.type("a.rpoo", "const  A=")
    assert await editor.format("a.rpoo") == "const  A="


@pytest.mark.slow
def test_the_server_never_loads_numba_and_ends_with_its_input(write):
    write("lib/parts.rpoo", PARTS)
    write("shop.rpoo", SHOP)
    document = {"uri": write("goal.purpose", GOAL).as_uri(), "languageId": "rpoo", "version": 0, "text": GOAL}
    at = {"textDocument": document, "position": {"line": 0, "character": 1}}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 2, "method": "textDocument/hover", "params": at},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **each}) for each in messages]
    said = "".join(f"Content-Length: {len(each)}\r\n\r\n{each}" for each in bodies).encode()
    command = [sys.executable, "-X", "importtime", "-m", "rpoo", "lsp"]
    run = subprocess.run(command, input=said, capture_output=True, check=True, timeout=60)
    assert b"guest = User(shop)" in run.stdout
    loaded = set(re.findall(r"\| +(\w+)", run.stderr.decode()))
    assert loaded & {"pygls", "numba", "llvmlite", "numpy"} == {"pygls"}


def test_without_pygls_the_command_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert cli("lsp") == (2, "", "error: the language server needs pygls: pip install 'rpoo[editor]'\n")
