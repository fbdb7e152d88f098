"""Playing and testing by hand, in a browser. One studio serves all, and follows its model's file."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP, running_studio
from tests.paths import LOCKER, MODELS, ROOT
from tests.simulator.test_chosen_results import DEALER, FIVE
from tests.studio.test_browser import download, fire, press, save, settle, upload

pytestmark = pytest.mark.slow

VENDING, CONFERENCE = ((MODELS / f"{name}.rpoo").read_text() for name in ("vending", "conference"))
OFFICE = """
class Office(p: Printer) {
  place ready = 1
  transition print { take ready  do p.page(1) & p.eject() & p.page(2) & p.eject() & p.page(1) }
}
class Printer ordered { transition work { do _?* } }
system { office = Office(printer)  printer = Printer() }
"""
TWINS = """
class Nest(user: User) {
  place eggs = 2
  transition hatch { take eggs  do bird = new Bird(user) }
}
class Bird(user: User) {
  place calls: int = 1
  transition call { take calls(n)  when n < 3  do user.call(n)  put calls(n + 1) }
}
environment class User connected {}
system { nest = Nest(user)  user = User() }
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (file := tmp_path_factory.mktemp("playing") / "model.rpoo").write_text(VENDING)
    return file


@pytest.fixture(scope="module")
def page(browser, model):
    """It forgets its work at each reload."""
    permissions = ["clipboard-read", "clipboard-write"]
    with (
        running_studio(model) as address,
        browser.new_context(viewport=LAPTOP, permissions=permissions, reduced_motion="reduce") as context,
    ):
        context.add_init_script("sessionStorage.clear()")
        (page := context.new_page()).on("dialog", lambda question: question.accept())
        page.goto(address)
        yield page


@pytest.fixture
def open_on(page, model):
    errors = []

    def start_afresh(text):
        model.write_text(text)
        page.reload()
        expect(page.locator("#length")).to_have_text("0 events")
        return page

    page.on("pageerror", note := lambda error: errors.append(error))
    yield start_afresh
    page.remove_listener("pageerror", note)
    page.set_viewport_size(LAPTOP)
    assert not errors


def click(page, name, **options):
    page.get_by_role("button", name=name).first.click(**options)
    settle(page)


def paste(page, line):
    page.locator("#other input").fill(line)
    press(page, "Enter")


def by_hand(page, *clicks):
    press(page, "4")
    for name in ("Start a test", *clicks):
        click(page, name)
    return page


def test_a_chosen_result_is_saved_and_outlasts_an_edit(open_on, model):
    page = open_on(DEALER)
    click(page, "hand: 5")
    save(page, "#save-scenario", "five")
    assert model.with_name("five.scenario").read_text() == FIVE
    click(page, "Restart")
    page.set_input_files("#upload", model.with_name("five.scenario"))
    expect(page.locator("#length")).to_have_text("1 event")
    model.write_text(DEALER.replace("1..6", "0..6"))
    expect(page.locator("#message")).to_contain_text("reloaded")
    click(page, "dealer")
    assert page.locator("#net .marked text").all_text_contents() == ["hand", "5"]

    model.write_text("class {")
    expect(page.locator("#fault")).to_be_visible()
    assert page.inner_text("#message") == ""


def test_by_hand_the_systems_names_are_learnt_and_a_wrong_receiver_fails(open_on, model, cli):
    page = by_hand(open_on(CONFERENCE), "show()", "generate_forms(member,1)", "show_review(1)")
    click(page, "Copy this line")
    assert page.evaluate("navigator.clipboard.readText()") == "screen[member]:Form#1.finish(1,1)"
    for name in ("forward(1,reviewer1,true)", "show_review(1)", "finish(1,1)"):
        click(page, name)
    assert page.inner_text("#instruction .event b") == "Form#1 → screen[member]"

    paste(page, "show_approval(1, 1)")
    assert "who sent this to whom" in page.inner_text("#message")
    paste(page, "form_101:screen[reviewer1].show_approval(1,1)")
    assert page.inner_text("#instruction .verdict") == "FAIL"
    click(page, "Undo")
    paste(page, " form_101 : screen[ member ] . show_approval( 1, 1 ) ")
    assert page.inner_text("#instruction code") == "screen[member]:form_101.approve(1)"
    assert "Form#1" not in page.inner_text("#recording")
    click(page, "approve(1)")
    paste(page, "coordinator:screen[chair].show_result(1,1)")
    save(page, "#save-recording", "learnt")
    assert cli("judge", model, model.with_name("learnt.trace")).status == 0


def test_a_name_that_fits_two_objects_is_asked_for_and_then_holds(open_on):
    page = by_hand(open_on(TWINS), "Bird#1 → user call(1)", "Bird#2 → user call(1)")
    paste(page, "tweety:user.call(2)")
    assert "first say what the system calls Bird#" in page.inner_text("#message")
    page.get_by_label("The system's name for Bird#2").fill("tweety")
    press(page, "Enter")
    paste(page, "tweety:user.call(2)")
    assert page.locator("#instruction .event b").all_inner_texts() == ["Bird#1 → user"]
    paste(page, "tweety:user.call(2)")
    assert page.inner_text("#instruction .verdict") == "FAIL"


def test_a_name_is_learnt_from_a_line_with_an_open_value(open_on):
    chirping = TWINS.replace("eggs = 2", "eggs = 1").replace(
        "do user.call(n)", "choose v: int  do user.call(n, v)"
    )
    page = by_hand(open_on(chirping), "call(1,?)")
    page.keyboard.type("5")
    press(page, "Enter")
    paste(page, "tweety:user.call(2,77)")
    assert page.locator("#recording .head b").all_text_contents() == ["tweety", "user"]


def test_the_checklist_has_each_verdict_and_a_report(open_on, model):
    page = open_on(VENDING)
    press(page, "3")
    page.select_option("#way", "random")
    page.fill("#count", "3")
    page.click("#select")
    expect(page.locator("#cases summary")).to_have_count(3)
    first, steps = page.locator("#cases summary").first.inner_text().split(": ")
    press(page, "4")
    click(page, f"{first} to do")
    for step in range(1, int(steps.split()[0]) + 1):
        assert page.inner_text("#instruction h2 .hint") == f"step {step} of {steps.split()[0]}"
        press(page, "Enter")
    click(page, "Save recording")
    assert page.get_by_label("File name").input_value() == f"{first}.trace"
    press(page, "Escape")
    click(page, "to do")
    paste(page, "machine:user.explode()")
    assert page.locator("#checked span").all_inner_texts() == ["PASS", "FAIL", "to do"]
    download(page, "Download the report", report := model.with_name("report.html"))
    assert all(text in report.read_text() for text in (">PASS<", "explode()", "it was not tested"))


def test_a_double_click_counts_once_and_escape_shows_all_events(open_on):
    page = open_on(VENDING)
    click(page, "input coin()", click_count=2, delay=100)
    assert page.inner_text("#length") == "1 event"
    page.fill("#search", "tea")
    press(page, "Escape")
    assert page.locator("#events .event").count() == 2

    press(page, "2")
    click(page, "Take the present configuration")
    parts = page.locator("#purpose-picture .choice").count()
    click(page, "Remove", click_count=2, delay=100)
    assert page.locator("#purpose-picture .choice").count() == parts - 1
    click(by_hand(page), "coin()", click_count=2, delay=100)
    assert page.locator("#recording .row").count() == 1


def test_a_proper_end_is_no_deadlock_and_nothing_hides_a_deadlock(open_on, model):
    page = open_on(CONFERENCE)
    page.fill("#steps", "999")
    click(page, "Run at random")
    assert "this is a proper end" in page.inner_text("#events")

    page = open_on(DEALER)
    page.check("#objects-only")
    page.fill("#search", "deal")
    upload(page, "#upload", {"stuck.scenario": "dealer:deal"})
    expect(page.locator("#events")).to_contain_text("this is a deadlock")


def test_an_ordered_mailbox_is_drawn_in_order(open_on):
    page = open_on(OFFICE)
    press(page, "r")
    assert page.locator(".mail text").all_text_contents() == ["page(1)", "eject() +3"]
    press(page, "r")
    assert page.locator(".mail text").all_text_contents() == ["eject()", "page(2) +2"]


def test_forms_stand_in_the_column_of_their_agency(open_on):
    page = open_on(CONFERENCE)
    columns = "es => Object.fromEntries(es.map(e => [e.ariaLabel, parseFloat(e.style.transform.slice(10))]))"
    fire(page, "show()", "generate_forms(member,2)")
    for site in ("member", "reviewer1"):
        for _ in range(2):
            press(page, "s")
            fire(page, ".show_review")
        at = page.locator(".object").evaluate_all(columns)
        assert at["Form#1"] == at["Form#2"] == at[f"agency[{site}]"]
        if site == "member":
            fire(page, "forward(1,reviewer1,true)", "forward(2,reviewer1,true)")


def test_without_nets_a_typo_is_refused_and_a_hidden_receive_is_explained(open_on):
    page = open_on(VENDING)
    page.check("#objects-only")
    for typo in ("user:new", "user:machine"):
        fire(page, typo)
        assert "has no transition" in page.inner_text("#message")
    click(page, "new User")
    page.locator("#search").evaluate("box => (box.value = box.value.replace('()', '(machine)'))")
    press(page, "Enter")
    fire(page, "user:machine.coin()", "machine:user?coin()")
    assert page.inner_text("#length") == "3 events"
    press(page, "2")
    page.get_by_role("checkbox", name="Keep receive coin()").click()
    expect(page.locator("#message")).to_contain_text("Tick its send")


def test_an_open_value_is_entered_in_play_and_by_hand(open_on):
    page = open_on(LOCKER.read_text())
    click(page, "Enter other values for user:locker!store({size:0,")
    page.fill("#search", page.input_value("#search").replace("size:0", "size:7"))
    press(page, "Enter", "Escape")
    page.get_by_role("button", name="locker", exact=True).click()
    expect(page.locator("#net-picture")).to_contain_text(
        "{code:1,'held-by':null,size:7,tags:['a']}", use_inner_text=True
    )
    click(by_hand(page), "Enter other values")
    paste(page, page.input_value("#other input").replace("size:0", "size:77"))
    assert "size:77" in page.inner_text("#recording")
    assert "stored(" in page.inner_text("#instruction")


def test_ticks_with_the_same_object_give_the_purpose_of_the_command(open_on, model, cli):
    page = open_on(TWINS)
    fire(page, "new Bird#1", "call(1)", "call(2)")
    save(page, "#save-scenario", "calls")
    press(page, "2", "ArrowDown", "Space", "ArrowUp", "Space")
    page.check("#same-objects")
    expect(page.locator("#purpose-text")).to_contain_text("$bird1")
    wanted = cli("purpose", model, model.with_name("calls.scenario"), "--message", "call", "--same-objects")
    assert page.text_content("#purpose-text") == wanted.out
    page.get_by_label("An event to avoid").fill("call(2)")
    press(page, "Enter")
    assert "Event 3 is one to avoid" in page.inner_text("#purpose-problem")


def test_nothing_is_cut_off_or_overlaps_in_a_narrow_window(open_on):
    page = open_on(VENDING)
    crowded = """parts => parts.filter((part) => {
      const edge = Math.min(part.closest("aside, .card, header").getBoundingClientRect().right, innerWidth);
      return part.getBoundingClientRect().right > edge || part.scrollWidth > part.clientWidth + 1;
    }).map((part) => part.textContent)"""
    for key in "123456":
        press(page, key)
        for width in (640, 700, 960):
            page.set_viewport_size({"width": width, "height": 768})
            assert page.locator("nav button, .bar > :not(select):visible").evaluate_all(crowded) == []


def test_timers_run_down_as_time_passes(open_on):
    page = open_on((ROOT / "tests" / "simulator" / "keep_alive.rpoo").read_text())
    fire(page, "client:broker!connect()")
    page.get_by_label("How long to wait").fill("500ms")
    press(page, "Enter")
    assert page.text_content(".timer text") == "due in 1 s to 1.5 s"
