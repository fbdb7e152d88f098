"""No work is lost, and the page says what is so. The tests share one studio, and each has its own tab."""

import json
import shlex
import shutil
import sys
import time

import pytest
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP
from rpoo.studio.job import Job
from tests.paths import MODELS, ROOT
from tests.studio.restartable import Restartable
from tests.studio.test_browser import COIN, TEA, download, fire, press, save, settle, upload

pytestmark = pytest.mark.slow

VENDING = (MODELS / "vending.rpoo").read_text()
ENDLESS = VENDING.replace("CUPS = 2", "CUPS = 1000000000").replace("user.refund()", "user.refnud()")
WRONG_DRINK = "user:machine.coin()\r\nuser:machine.press(tea)\r\nmachine:user.serve(coffee)\r\n"

# It starts for the second case only once the file `go` is there.
SYSTEM = f"""
import pathlib, runpy, time
starts = pathlib.Path(__file__).with_name("starts")
with starts.open("a") as file:
    file.write(".")
while len(starts.read_text()) > 1 and not starts.with_name("go").exists():
    time.sleep(0.05)
print("LOCK", flush=True)
runpy.run_path({str(ROOT / "examples" / "vending.py")!r})
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "system.py").write_text(SYSTEM)
    system = shlex.join([sys.executable, "-S", str(folder / "system.py"), "--fault"])
    with Restartable(
        shutil.copyfile(MODELS / "vending.rpoo", folder / "vending.rpoo"), "--sut", system, "--timeout", "60"
    ) as studio:
        yield studio


@pytest.fixture(scope="module")
def context(browser):
    errors = []
    with browser.new_context(viewport=LAPTOP, reduced_motion="reduce") as context:
        context.set_default_timeout(180_000)
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
    assert not errors


@pytest.fixture
def page(context, shared):
    shared.model.write_text(VENDING)
    page = context.new_page()
    page.goto(shared.address)
    expect(page.locator("#length")).to_have_text("0 events")
    yield page
    for each in context.pages:
        each.close()


def click(page, *names):
    for name in names:
        page.get_by_role("button", name=name).first.click()
        settle(page)


def edit(page, shared, text):
    shared.model.write_text(text)
    expect(page.locator("#message")).to_contain_text("reloaded")


def tick_tea(page):
    fire(page, COIN, TEA)
    press(page, "2")
    page.get_by_role("checkbox", name="Keep serve(tea)").click()
    settle(page)


def command_in(page, selector):
    return shlex.split(page.locator(selector).first.inner_text())[2:]


def test_a_restart_keeps_all_of_a_tabs_work_and_repeats_no_save(page, shared):
    folder = shared.model.parent
    tick_tea(page)
    press(page, "3")
    page.click("#select")
    download(page, "Download the suite", folder / "before.json")
    press(page, "4")
    page.select_option("#hand-case", index=1)
    click(page, "Start a test", "coin()")
    save(page, "#save-recording", "begun")
    (folder / "begun.trace").write_text("changed since")
    click(page, "press(")
    press(page, "1", "r", "r")
    save(page, "#save-scenario", "before")
    edit(page, shared, f"// A comment.\n{VENDING}")

    shared.restart()
    save(page, "#save-scenario", "after")
    assert (folder / "after.scenario").read_text() == (folder / "before.scenario").read_text()
    assert (folder / "begun.trace").read_text() == "changed since"
    press(page, "3")
    download(page, "Download the suite", folder / "after.json")
    assert (folder / "after.json").read_bytes() == (folder / "before.json").read_bytes()

    # A reload while the studio is down loses nothing either, and an unsaved recording makes the page ask.
    press(page, "4")
    recording, case = page.inner_text("#recording"), page.input_value("#hand-case")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    other = page.context.new_page()
    other.goto(shared.address)
    fire(other, COIN, TEA)
    other.evaluate("sessionStorage.removeItem(Object.keys(sessionStorage).find((key) => key.endsWith(' 2')))")
    other.goto("about:blank")
    shared.close()
    page.goto("about:blank")
    shared.model.write_text(VENDING.replace("CUPS = 2", "CUPS = 3"))
    shared.start()
    page.goto(shared.address)
    expect(page.locator("#hand-outdated")).to_contain_text("keeps the one that it was started with")
    assert (page.inner_text("#recording"), asked) == (recording, ["beforeunload"])
    assert case and "press(" in recording
    save(page, "#save-recording", "older")
    assert "may judge it otherwise" in page.inner_text("#message")
    assert not page.locator("#message code").count()

    # The other tab's storage lacks its last step, as if it had been full.
    other.goto(shared.address)
    expect(other.locator("#message")).to_contain_text("some of this tab's work could not be restored")
    assert other.inner_text("#length") == "1 event"


def test_what_an_unseen_edit_has_cut_short_is_not_saved(page, shared):
    fire(page, COIN, TEA)
    page.route("**/pulse", lambda route: route.abort())
    page.click("#save-scenario")
    shared.model.write_text(VENDING.replace("coffee, tea", "coffee, cocoa"))
    press(page, "Enter")
    assert "the model has just changed" in page.inner_text("#saving")
    assert not (shared.model.parent / "untitled.scenario").exists()


def test_merge_keeps_uploads_and_tells_what_did_not_pass(page, shared, cli):
    folder = shared.model.parent
    (folder / "logs").mkdir()
    (folder / "logs" / "untitled.trace").write_bytes(WRONG_DRINK.encode())
    press(page, "5")
    upload(page, "#upload-recordings", {"untitled.trace": WRONG_DRINK, "empty.trace": ""})
    expect(page.locator("#recordings .choice")).to_have_count(2)
    press(page, "4")
    click(page, "Start a test", "coin()", "press(tea)", "serve(tea)", "Finish", "Undo")
    assert "serve(tea)" in page.inner_text("#recording")
    save(page, "#save-recording", "untitled")
    save(page, "#save-recording", "untitled")
    click(page, "Replace it")

    press(page, "5")
    page.click("#run-merge")
    expect(page.locator("#merged .verdict")).to_have_text(["FAIL", "INCONCLUSIVE", "INCONCLUSIVE"])
    names = ["untitled.trace (upload)", "empty.trace (upload)", "untitled.trace"]
    assert page.locator("#merged td:first-child").all_inner_texts() == names
    why = page.locator("#merged tr").nth(1)
    assert why.locator(".code").inner_text() == "machine:user.serve(coffee)"
    assert "Allowed here\nmachine:user.serve(tea)" in why.inner_text().replace("\n\n", "\n")
    files = [word for word in command_in(page, "#merged-job .code") if word.endswith(".trace")]
    assert files == [str(folder / name) for name in ("logs/untitled.trace", "empty.trace", "untitled.trace")]
    assert page.inner_text("#merged-job .hint").endswith("empty.trace.")

    press(page, "1")
    page.set_input_files("#upload", folder / "logs" / "untitled.trace")
    assert cli(*command_in(page, "#message code")).status == 1


def test_cases_follow_their_purposes_name_and_outlast_a_comment(page, shared, cli, tmp_path):
    tick_tea(page)
    press(page, "3")
    page.click("#select")
    expect(page.locator("#cases summary").first).to_be_visible()
    press(page, "2")
    save(page, "#save-purpose", "tea")
    press(page, "3")
    download(page, "Download the suite", tmp_path / "downloaded.json")
    *arguments, output = command_in(page, "#suite-job .code")
    assert str(shared.model.with_name("tea.purpose")) in arguments and output == "tea.json"
    assert cli(*arguments, tmp_path / output).status == 0
    theirs, ours = (json.loads((tmp_path / name).read_text()) for name in (output, "downloaded.json"))
    assert theirs | {"origin": None} == ours | {"origin": None}

    press(page, "4")
    edit(page, shared, f"// A comment.\n{VENDING}")
    page.select_option("#hand-case", index=1)
    case = page.input_value("#hand-case")
    click(page, "Start a test")
    page.reload()
    expect(page.locator("#hand-case")).to_have_value(case)

    press(page, "2")
    click(page, "Clear")
    page.set_input_files("#upload-purpose", shared.model.with_name("tea.purpose"))
    expect(page.locator("#purpose-text")).to_have_text("machine:user.serve(tea)")
    page.get_by_role("checkbox", name="Keep coin()").click()
    expect(page.locator("#purpose-text")).to_have_text("machine:user.serve(tea) user:machine!coin()")


def test_a_graph_leads_to_pass_and_outlasts_a_purpose_with_no_test(page, shared):
    fire(page, COIN, "user:machine!press(coffee) & machine:user.serve(coffee)")
    press(page, "b")
    fire(page, TEA)
    click(page, "Branches")
    assert "event 2: user:machine!press(coffee)" in page.inner_text("#branches")
    press(page, "Escape", "2")
    page.get_by_role("checkbox", name="Keep serve(tea)").click()
    settle(page)
    press(page, "3")
    page.click("#generate")
    page.click("#show-way")
    way = page.locator("#way-to-pass button")
    expect(way.first).to_contain_text("coin()")
    steps = way.count()
    assert f"PASS in {steps}" in page.text_content("#graph .centre")
    way.first.click()
    expect(way).to_have_count(steps - 1)
    marked = page.locator("#graph .nearer title").all_text_contents()
    assert "user:machine.press(tea)" in marked and "user:machine.press(coffee)" not in marked
    way.last.click()
    expect(page.locator("#graph .centre.PASS")).to_be_visible()
    assert page.locator("#trail button").count() == 3
    page.click("#graph-back")
    expect(way).to_have_count(steps - 1)

    press(page, "2")
    page.fill("#avoid input", "coin")
    press(page, "Enter", "Escape", "3")
    page.click("#generate")
    expect(page.locator(".blamed").first).to_contain_text("avoid coin`avoid coin` blocks it")
    assert "first step that no run meets" in page.locator(".blamed", has_text="serve(tea)").last.inner_text()
    expect(page.get_by_role("link", name="Download the graph")).to_be_visible()
    assert way.count() == steps - 1

    shared.model.write_text(VENDING.replace("coin", "token"))
    expect(page.locator("#tests-problem")).to_contain_text("`avoid coin` no longer fits the model")
    assert "avoid coin" in page.inner_text("#tests-purpose")


def test_a_goal_before_a_tick_is_named(page):
    fire(page, COIN, TEA)
    press(page, "2")
    click(page, "Take the present configuration")
    press(page, "1")
    fire(page, "user:machine?serve(tea)", COIN, TEA)
    press(page, "2")
    for box in page.get_by_role("checkbox", name="Keep coin()").all():
        box.click()
        settle(page)
    press(page, "3")
    page.click("#generate")
    expect(page.locator(".blamed", has_text="reach ")).to_contain_text("The goal was taken after event 2")


def test_a_job_shows_everywhere_and_ends_with_its_tab(page, shared):
    edit(page, shared, ENDLESS)
    press(page, "3")
    page.select_option("#way", "random")
    page.fill("#count", "0")
    click(page, "Select cases")
    assert page.inner_text("#message") == "error: ask for at least one path"
    page.select_option("#way", "edges")
    page.click("#select")
    press(page, "1")
    expect(page.locator("#jobs h2")).to_have_text("Select cases")
    other = page.context.new_page()
    other.goto(shared.address)
    expect(other.locator("#jobs h2")).to_have_text("Select cases, in another tab")
    expect(other.locator("#jobs pre")).to_contain_text("warning: ")
    other.locator("#jobs button").click()
    expect(page.locator("#jobs .job")).to_have_count(0)
    press(page, "3")
    expect(page.locator("#suite-job .bad")).to_contain_text("Cancelled.")

    page.click("#select")
    expect(other.locator("#jobs .job")).to_have_count(1)
    page.close(run_before_unload=True)
    expect(other.locator("#jobs .job")).to_have_count(0)


def test_a_job_speaks_of_the_pages_controls_and_shows_no_usage(tmp_path):
    job = Job(["suite", "--cases", "0"], tmp_path)
    while job.running:
        time.sleep(0.05)
    assert job.remarks.startswith("Error: Invalid value")
    (tmp_path / "err").write_text(
        "--first stops at the first test case.\nstopped at the limit (--max-states)\n"
    )
    assert job.warnings.splitlines() == [
        "“First case found” stops at the first.",
        "stopped at the limit (--max-states)",
        "To give --max-states, run the command in a terminal.",
    ]


def test_long_texts_keep_their_ends(page):
    label = "send forward(1,reviewer1,{site:'somewhere',guest:true,again:false})"
    script = """async (label) =>
        [(await import("./dom.js")).cut(label, 20), (await import("./picture.js")).wrapped(label, 34)]"""
    short, lines = page.evaluate(script, label)
    assert short == "send forw…in:false})"
    assert "".join(lines) == label and max(map(len, lines)) <= 34


def test_a_run_shows_verdicts_as_they_come_and_opens_a_failure(page, shared, cli):
    press(page, "3")
    page.select_option("#way", "edges")
    page.click("#select")
    expect(page.locator("#cases summary").first).to_be_visible()
    press(page, "6")
    page.click("#run-cases")
    expect(page.locator("#verdicts td .verdict")).to_have_count(1)
    assert "Running" in page.inner_text("#verdicts h2")
    shared.model.with_name("go").touch()
    expect(page.locator("#verdicts h2 .verdict")).to_have_text("FAIL")
    click(page, "Open as a scenario")
    expect(page.locator("#sequence")).to_contain_text("Not allowed: machine:user.serve(coffee)")

    press(page, "6")
    page.click("#run-online")
    expect(page.locator("#verdicts td").first).to_contain_text("seed ")
    save(page, "text=Save the trace", "found")
    assert cli(*command_in(page, "#message code"), "--shrink-seconds", 0).status == 1


def test_the_page_says_how_time_passes_in_a_test_by_hand(page, shared):
    press(page, "4")
    assert page.locator("#hand-time").is_hidden()
    edit(page, shared, (ROOT / "tests" / "simulator" / "keep_alive.rpoo").read_text())
    expect(page.locator("#hand-time")).to_contain_text("Real time does not count")
    click(page, "Start a test", "stays silent", "connect()", "stays silent", "on by 2 s")
    assert page.inner_text("#hand-time").endswith("It is at 2 s.")
