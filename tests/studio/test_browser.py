import json
import shlex
import sys

import pytest
from playwright.sync_api import expect

from rpoo.simulator.scenario import load_scenario
from rpoo.suites.file.storing import read_suite
from tests.paths import LOCKER, PURPOSES, ROOT

pytestmark = pytest.mark.slow

COIN = "user:machine!coin()"
TEA = "user:machine!press(tea) & machine:user.serve(tea)"


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def fire(page, *labels):
    for label in labels:
        page.locator("#search").fill(label)
        press(page, "Enter")
    press(page, "Escape")


def save(page, button, name):
    page.click(button)
    page.get_by_label("File name").fill(name)
    press(page, "Enter")


def download(page, text, path):
    with page.expect_download() as started:
        page.get_by_role("link", name=text).click()
    started.value.save_as(path)


def upload(page, selector, files):
    given = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()
    ]
    page.set_input_files(selector, given)


def test_case_2_becomes_a_suite_that_catches_its_fault(studio, copy, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = studio(copy("conference.rpoo"))
    labels = [line.text for line in load_scenario(PURPOSES / "case-2.scenario").lines]
    fire(page, *labels[:9])
    places = "es => Object.fromEntries(es.map(e => [e.ariaLabel, e.style.transform]))"
    before = page.locator(".object").evaluate_all(places)
    fire(page, *labels[9:12])
    after = page.locator(".object").evaluate_all(places)
    assert [name for name in before if before[name] != after[name]] == ["Form#1"]
    assert page.locator(".object.changed").count() == 2
    fire(page, *labels[12:22])

    press(page, "2")
    for text in ["generate_forms(member,1)", "forward(1,reviewer1,true)"]:
        page.locator("#ticks").press("Home")
        if text.startswith("forward"):
            press(page, "PageDown", "PageDown", "PageDown")
        for box in page.get_by_role("checkbox", name=f"Keep {text}").all():
            box.click()
            settle(page)
    page.locator("#ticks").press("End")
    page.get_by_role("checkbox", name="Keep approve(1)").last.click()
    page.get_by_role("checkbox", name="Accept any arguments").last.click()
    settle(page)
    save(page, "#save-purpose", "same-site")
    assert (tmp_path / "same-site.purpose").read_text().splitlines() == [
        "screen[chair]:coordinator!generate_forms(member,1)",
        "later screen[member]:Form#1!forward(1,reviewer1,true)",
        "later screen[reviewer1]:Form#1!forward(1,reviewer1,true)",
        "later screen[member]:Form#1!approve(...)",
    ]

    page.click("[data-panel=tests]")
    page.click("#generate")
    download(page, "Download the graph", "downloaded.aut")
    page.get_by_role("button", name="State 1", exact=True).click()
    expect(page.locator("#graph-note")).to_contain_text("around state 1")
    page.select_option("#way", "shortest")
    page.click("#select")
    download(page, "Download the suite", "downloaded.json")
    for job, file in [("#graph-job", "downloaded.aut"), ("#suite-job", "downloaded.json")]:
        _, _, *arguments = shlex.split(page.inner_text(f"{job} .code"))
        assert cli(*arguments).status == 0
        assert (tmp_path / arguments[-1]).read_bytes() == (tmp_path / file).read_bytes()

    system = shlex.join([sys.executable, "-S", str(ROOT / "examples" / "conference")])
    assert cli("run", "downloaded.json", "--sut", system, "--jobs", 8).status == 0
    faulty = ["--sut", f"{system} --fail-same-site", "--jobs", 8, "--shrink-seconds", 0, "--json"]
    result = cli("run", "downloaded.json", *faulty)
    assert result.status == 1
    assert all("it is there already" in case["stderr"] for case in json.loads(result.out)["cases"])

    press(page, "4")
    page.select_option("#hand-case", index=1)
    page.click("#start-test")
    settle(page)
    for _ in range(30):
        if not page.locator(".verdict").count():
            press(page, "Enter")
    assert page.inner_text(".verdict") == "PASS"


def test_the_keyboard_plays_and_each_tab_keeps_its_state(studio, copy):
    page = studio(copy("vending.rpoo"))
    length = page.locator("#length")
    press(page, "ArrowDown", "Enter", "/", "ArrowDown", "Enter", "b", "ArrowDown", "Enter")
    assert length.inner_text() == "2 events"
    assert "serve(tea)" in page.inner_text("#sequence")
    press(page, "o", "Enter")
    assert "Cannot fire: it finds no token in place `paid`" in page.inner_text("#transitions")
    assert page.locator("#net .place.marked").count() == 2

    with page.expect_popup() as opened:
        page.evaluate("window.open(location.href)")  # It inherits the storage, as a duplicated tab does.
    other = opened.value
    expect(other.locator("#length")).to_have_text("0 events")
    other.check("#objects-only")
    settle(other)
    fire(other, "user:machine.kick(3)")
    assert "kick(3)" in other.inner_text("#objects")

    page.reload()
    expect(length).to_have_text("2 events")
    expect(page.locator("#net")).to_be_visible()
    page.locator("#show-branches").press("Enter")
    press(page, "Enter")
    assert "serve(coffee)" in page.inner_text("#sequence")
    assert "serve(tea)" not in page.inner_text("#sequence")


def test_a_reload_keeps_the_search_and_the_settings(studio, copy):
    page = studio(copy("vending.rpoo"))
    fire(page, COIN)
    page.fill("#search", "tea")
    page.fill("#steps", "7")
    press(page, "Escape", "5")
    page.select_option("#cover", "edges")
    press(page, "3")
    page.select_option("#way", "random")
    page.fill("#count", "3")

    page.reload()
    expect(page.locator("#count")).to_be_visible()
    fields = ["#search", "#steps", "#cover", "#way", "#count"]
    assert list(map(page.input_value, fields)) == ["tea", "7", "edges", "random", "3"]
    press(page, "1")
    assert "tea" in page.inner_text("#events") and "coffee" not in page.inner_text("#events")


def test_the_keyboard_skips_sets_a_goal_and_cancels(studio, copy):
    page = studio(copy("conference.rpoo"), "-D", "FORWARDS=1000000", "-D", "REVIEWS=9")
    press(page, "ArrowDown", "Enter", "Enter", "s")
    assert page.inner_text("#length") == "8 events"
    press(page, "2", "ArrowDown", "Space")
    page.locator("#aim").press("Enter")
    page.get_by_role("button", name="Remove token Form#1.blank").press("Enter")
    settle(page)
    first, *goal = page.inner_text("#purpose-text").splitlines()
    assert first == "agency[member]:Form#1.arrived(member,screen[member])"
    assert "guests(Form#1)" in "".join(goal)
    assert "blank" not in "".join(goal)

    page.click("#clear-purpose")
    press(page, "3")
    page.locator("#select").press("Enter")
    expect(page.locator("#suite-job progress")).to_be_visible()
    press(page, "Shift+Tab", "Enter")
    assert page.inner_text("#suite-job .bad") == "Cancelled."
    expect(page.locator("#select")).to_be_focused()


def test_no_key_goes_to_a_panel_that_was_just_hidden(studio, copy):
    """A browser moves the focus only when it next paints, which is late on a busy machine."""
    page = studio(copy("vending.rpoo"))
    press(page, "ArrowDown")
    expect(page.locator("#events .event").first).to_be_focused()
    focused = """() => new Promise((resolve) => {
      const changed = new MutationObserver(() => resolve(document.activeElement.tagName));
      changed.observe(document.getElementById("play"), { attributeFilter: ["hidden"] });
      document.querySelector("[data-panel=purpose]").click();
    })"""
    assert page.evaluate(focused) == "BODY"


def test_an_edit_is_replayed_and_an_error_is_shown_at_its_line(studio, copy):
    model = copy("vending.rpoo")
    good = model.read_text()
    broken = good.replace("take idle", "take idel")
    model.write_text(broken)
    page = studio(model)
    expect(page.locator("#fault")).to_contain_text("vending.rpoo:9:")
    model.write_text(good)
    expect(page.locator("#fault")).to_be_hidden()
    fire(page, COIN, TEA)
    model.write_text(good.replace("coffee, tea", "coffee, cocoa"))
    expect(page.locator("#message")).to_contain_text("stops after 1 of 2 events")
    expect(page.locator("#events")).to_contain_text("cocoa")
    model.write_text(broken)
    expect(page.locator("#fault")).to_contain_text("take idel")
    assert page.inner_text("#length") == "1 event"
    model.write_text(good)
    expect(page.locator("#length")).to_have_text("2 events")


def test_markup_stays_text(studio, write):
    markup = "<b id=x>&amp;</b>"
    model = f"""
        class Sign(user: User) {{
          place text: str = '{markup}'
          transition tell {{ take text(t)  do user.tell(t) }}
        }}
        environment class User {{ transition hear {{ do _?tell(_) }} }}
        system {{ sign = Sign(user)  user = User() }}
    """
    page = studio(write("sign.rpoo", model))

    def check(*selectors):
        for selector in selectors:
            expect(page.locator(selector)).to_contain_text(markup)
        assert not page.locator("#x").count()

    page.get_by_role("button", name="sign", exact=True).click()
    check("#events", "#net-picture", "#transitions")
    press(page, "Escape", "r")
    check("#objects", "#sequence")
    press(page, "2")
    page.locator("#ticks").press("Space")
    check("#purpose-text", "#purpose-picture")
    press(page, "1")
    upload(page, "#upload", {"bad.scenario": markup})
    check("#message")
    upload(page, "#upload", {"bad.trace": f"// output:\n{markup}"})
    check("#finding", "#sequence")


def test_an_open_value_is_typed_in(studio, write):
    page = studio(write("locker.rpoo", LOCKER.read_text()))
    expect(page.locator("#events")).to_contain_text("only the samples of `choose size: 0..100`")
    press(page, "4")
    page.click("#start-test")
    page.get_by_role("button", name="store({size:0,").click()
    page.get_by_role("button", name="code:?").click()
    page.keyboard.type("4242")
    press(page, "Enter")
    expect(page.locator("#recording")).to_contain_text("code:4242")
    expect(page.get_by_role("button", name="fetch([4242])")).to_be_visible()


def test_a_test_by_hand_fails_and_its_recording_opens_and_merges(studio, copy, cli, tmp_path):
    model = copy("vending.rpoo")
    page = studio(model)
    press(page, "4")
    page.click("#start-test")
    page.get_by_role("button", name="coin()").click()
    settle(page)
    page.reload()
    page.get_by_role("button", name="press(tea)").click()
    page.get_by_role("button", name="it stays silent").click()
    expect(page.locator(".verdict")).to_have_text("FAIL")
    recording = tmp_path / "ann.trace"
    recording.write_text("precious")
    save(page, "#save-recording", "ann")
    assert recording.read_text() == "precious"
    page.get_by_role("button", name="Replace it").click()
    settle(page)
    assert cli("judge", model, recording).status == 1

    press(page, "1")
    page.set_input_files("#upload", recording)
    expect(page.locator("#finding")).to_contain_text("ann.trace:4: FAIL")
    assert "Not allowed: silence" in page.inner_text("#sequence")

    press(page, "5")
    coffee = "user:machine.coin()\nuser:machine.press(coffee)\nmachine:user.serve(coffee)"
    upload(page, "#upload-recordings", {"ann.trace": coffee, "bob.trace": coffee, "odd.trace": "what?"})
    expect(page.locator("#recordings .choice")).to_have_count(4)
    page.click("#run-merge")
    download(page, "Download the merged suite", tmp_path / "merged.json")
    assert page.locator("#merged .verdict").all_inner_texts() == ["FAIL", "PASS", "PASS", "UNREADABLE"]
    assert "a duplicate of ann.trace (upload)" in page.inner_text("#merged")
    assert "Machine.refund" in page.inner_text("#merged")
    assert [case.name for case in read_suite(tmp_path / "merged.json").cases] == ["ann", "ann-2"]
