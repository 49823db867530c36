"""The pages in Chromium. One module holds them all, as Playwright takes the thread's event loop."""

import re
import subprocess
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from dastream.console.report import write_report
from dastream.demo.player import FOLDER
from dastream.inputs import Transcript
from dastream.sessions.reader import Run, read_session
from dastream.tagging.model import Model
from tests.support.processes import Process
from tests.support.service import DASTREAM
from tests.support.waiting import PATIENCE, free_port

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HAS_PITCH_LINE = """(canvas) => {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return new Uint32Array(pixels.buffer).includes(0xff7ad3ff);
}"""
# A behaviour passes too quickly for polling to be sure of seeing it.
AWAIT_BEHAVIOUR = """(name) => {
    const [doing, brow] = ["doing", "face-left-brow"].map((id) => document.getElementById(id));
    window.performed = new Promise((done, fail) => {
        const seen = () => requestAnimationFrame(() => done(brow.getBBox().y));
        const observer = new MutationObserver(() => doing.dataset.behaviour === name && seen());
        observer.observe(doing, {attributes: true});
        setTimeout(() => fail(`the head never did ${name}`), 60000);
    });
}"""
MARKUP = '</script><img src=x onerror="document.title=1"><!--'


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, or on a request that leaves the machine."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce"), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on(
        "request",
        lambda sent: re.match(r"http://127\.0\.0\.1:|blob:|data:|file:", sent.url) or faults.append(sent),
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def demo(tmp_path):
    """The address of a running `dastream demo`."""
    process = Process([*DASTREAM, "demo", "--no-browser"], tmp_path / "demo.log").start()
    process.wait_for_log("Ctrl-C")
    yield re.search(r"http://\S+", process.log)[0]
    assert process.stop() == 0
    assert "Traceback" not in process.log


@pytest.fixture
def console(service, tmp_path):
    """A running service with a console and a profile folder. It can be stopped and started."""
    address = f"127.0.0.1:{free_port()}"
    running = service("--no-audio", "--console", address, "--profiles", tmp_path / "profiles")
    running.address = f"http://{address}/"
    return running


def open_page(page, address):
    page.goto(address)
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#site")).not_to_have_value("")


def say(page, text):
    """Type a sentence, and give the transcript's row for it."""
    rows = page.locator("#transcript .turn")
    before = rows.count()
    page.locator("#sentence").fill(text)
    page.keyboard.press("Enter")
    expect(rows.nth(before)).to_contain_text(text.split()[-1])
    return rows.nth(before)


def act(number, label, text, state="final", **fields):
    now = datetime.now(UTC).isoformat()
    ids = {"id": f"a{number}", "revision": 1 + (state != "partial"), "dialog": "d", "turn": f"t{number}"}
    scores = {"label": label, "confidence": 0.9, "scores": {label: 0.9}, "prosody": False}
    where = {"site": "kiosk", "speaker": "visitor", "time": now, "start": None, "end": None}
    return {"type": "act", "state": state, "text": text, **ids, **scores, **where, **fields}


def test_the_demo_shows_words_settling_above_their_contours_with_the_sound_in_step(page, demo):
    open_page(page, demo)
    page.locator("#timeline .act[data-state=partial]").first.wait_for()
    expect(page.locator("#timeline .act[data-state=final]", has_text="ticket to berlin")).to_be_visible()
    expect(page.locator(".lane .who b")).to_have_text(["clerk", "visitor"])
    expect(page.locator("#health")).to_contain_text("kiosk-en")
    page.locator("meter:not([value='0'])").first.wait_for()

    page.locator("#transcript .act", has_text="ticket to berlin").click()
    expect(page.locator("#scores blockquote")).to_contain_text("ticket to berlin")
    expect(page.locator("#scores thead th")).to_have_text(["Label", "Words", "Prosody", "Fused"])
    expect(page.locator("#scores .note")).to_contain_text("Prosody took part")
    assert page.locator(".lane canvas").last.evaluate(HAS_PITCH_LINE)

    # A page that opens late joins the sound where the words are, not at its beginning.
    page.reload()
    page.get_by_role("heading", name="Live acts").click()
    page.add_locator_handler(page.get_by_text("Turn sound on"), lambda button: button.click())
    expect(page.locator("#sound")).to_have_js_property("paused", False)
    assert page.locator("#sound").evaluate("(audio) => audio.currentTime") > 5

    page.locator("#site").select_option("kiosk")
    expect(page.locator("#transcript .act")).to_have_count(0)
    page.locator("#site").select_option("counter")
    expect(page.locator("#transcript")).to_contain_text("ticket to berlin")


def test_a_whole_booking(page, demo):
    open_page(page, demo + "reservation")
    saying, stamp = page.locator("#saying"), page.locator("#stamp")
    page.get_by_role("button", name="To Berlin?").click()
    expect(saying).to_contain_text("Trains to Berlin leave")
    page.get_by_role("button", name="To Berlin.").click()
    expect(page.locator("[data-field=destination]")).to_have_text("Berlin")
    page.get_by_role("button", name="Start over").click()
    expect(page.locator("#transcript li")).to_have_count(0)

    expect(say(page, "is there a train to Vienna")).to_contain_text("no slot is filled")
    expect(page.locator("[data-field=destination]")).to_be_empty()
    say(page, "I'd like a ticket to Brno")
    expect(saying).to_contain_text("Which day")
    expect(say(page, "um so")).to_contain_text("the kiosk waits")
    expect(page.locator("#holding")).to_be_visible()
    say(page, "I want to go tomorrow at nine")
    expect(saying).to_have_text("One ticket from Prague to Brno tomorrow at 09:12, 14 euros. Shall I book?")
    expect(say(page, "I see")).to_contain_text("confirms nothing")
    say(page, "yes but on Friday")
    expect(saying).to_contain_text("on Friday at 09:12")
    expect(stamp).to_have_text("Waiting for a yes")
    say(page, "yes")
    expect(stamp).to_contain_text("Booked")
    expect(page.locator("#ticket")).to_contain_text("11:47")


def test_a_correction_by_keyboard_is_learned_survives_a_restart_exports_and_is_undone(
    page, console, tmp_path
):
    def share_of_order(row):
        """How likely the tagger finds it that the row's last act is an order."""
        row.locator(".act").last.click()
        expect(row.locator(".act").last).to_have_attribute("aria-pressed", "true")
        cells = page.locator("#scores tbody tr", has_text="Order").locator("td").all_inner_texts()
        return int(cells[-1].strip().rstrip("%")) if cells else 0

    def correct():
        page.locator("#transcript").focus()
        page.keyboard.press("ArrowUp")
        page.locator("#label").select_option("order")
        page.locator("#label").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text("Learned")

    def exported():
        command = ["adapt", "--export", tmp_path / "out.jsonl", "--out", tmp_path / "profiles"]
        subprocess.run([*DASTREAM, *command], check=True, capture_output=True)
        return (tmp_path / "out.jsonl").read_text()

    open_page(page, console.address)
    before = share_of_order(say(page, "receipt"))
    correct()
    expect(page.locator("#transcript .act").last).to_have_text(re.compile("Order.*corrected.*receipt"))
    assert re.search(r'"receipt".*"order"', exported())

    assert console.stop() == 0
    expect(page.locator("#health")).to_contain_text("retrying")
    console.start()
    expect(page.locator("#connection")).to_have_text("Live")
    assert share_of_order(say(page, "receipt")) > before

    say(page, "timetable")
    correct()
    assert "timetable" in exported()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#outcome")).to_contain_text("undone")
    expect(page.locator("#transcript .act").last).not_to_contain_text("corrected")
    assert "timetable" not in exported()


def test_text_stays_text_history_is_bounded_and_a_phone_needs_no_sideways_scrolling(
    page, console, subscriber
):
    page.set_viewport_size({"width": 360, "height": 740})
    client = subscriber(console.url, "unused")
    open_page(page, console.address)
    for number in range(320):
        client.publish("dastream/kiosk/act/visitor", act(number, "statement", "filler"))
    client.publish("dastream/kiosk/act/visitor", act(320, "yes", "ghost", "partial"))
    client.publish("dastream/kiosk/act/visitor", act(320, "yes", "ghost", "withdrawn"))
    client.publish("dastream/kiosk/control", {"type": "prompt_started", "text": 7})
    client.publish("dastream/kiosk/control", {"type": "act"})
    client.publish("dastream/kiosk/act/visitor", act(321, MARKUP[:20], MARKUP + "w" * 80))
    expect(page.locator("#scores blockquote")).to_contain_text(MARKUP)
    expect(page.locator("#transcript .act")).to_have_count(300)
    expect(page.locator("#transcript")).not_to_contain_text("ghost")
    for name in ("", "head", "reservation"):
        open_page(page, console.address + name)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_head_reacts_by_its_editable_table_and_mirrors_with_captions(page, console, subscriber):
    client = subscriber(console.url, "unused")

    def react(message, behaviour):
        """Waits for the behaviour, and gives how far down the drawing the brow then is."""
        page.evaluate(AWAIT_BEHAVIOUR, behaviour)
        client.publish(f"dastream/kiosk/{'act' if message['type'] == 'act' else 'turn'}/visitor", message)
        return page.evaluate("window.performed")

    open_page(page, console.address + "head")
    attending = react(act(0, "", "", type="speech_started", at=None), "attend")
    assert react(act(1, "yes_no_question", "is it", "partial"), "raise_brows") < attending - 5
    react(act(1, "statement", "it is"), "nod")
    react(act(2, "floor", "um so"), "wait")
    react(act(3, "disruption", "I was going to"), "puzzle")

    page.get_by_label("Statement, final").select_option("insist")
    open_page(page, page.url)
    react(act(4, "statement", "it is"), "insist")

    page.get_by_label("Mirror", exact=True).check()
    expect(page.locator("body")).to_have_attribute("data-mode", "mirror")
    react(act(5, "no", "no"), "shake")
    react(act(6, "yes_no_question", "to brno."), "raise_brows")
    expect(page.locator("#captions li").last).to_have_text(re.compile(r"Yes/no question.*To brno\?$"))
    client.publish("dastream/kiosk/dialog", {"type": "dialog_ended"})
    expect(page.locator("#captions li")).to_have_count(0)


def test_a_report_needs_no_other_file_and_explains_each_act(page, tmp_path):
    (run,) = read_session(FOLDER / "booking")
    steps = [
        *(step for step in run.steps() if step[0] < 7),
        (7.0, Transcript(MARKUP, site="yard")),
        (7.0, None),
    ]
    write_report(Run(run.header, lambda: iter(steps)), Model.load("kiosk-en"), tmp_path / "report.html")
    requests = []
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto((tmp_path / "report.html").as_uri())

    page.locator("#timeline .act", has_text="ticket").click()
    expect(page.locator("#features")).to_contain_text(re.compile(r"word \d+: .*[+−]\d"))
    expect(page.locator(".lane.voiced")).to_have_count(2)
    sound = page.locator("#sound")
    sound.evaluate("(audio) => audio.readyState || new Promise((go) => (audio.onloadedmetadata = go))")
    assert sound.evaluate("(audio) => audio.duration") == pytest.approx(7, abs=0.3)
    assert 2.5 < sound.evaluate("(audio) => audio.currentTime") < 4.5

    page.locator("#site").select_option(label="yard")
    expect(page.locator("#transcript")).to_contain_text("</script><img")
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
