from collections import defaultdict
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.adaptation.corrections import Corrections
from dastream.errors import BadMessage, DastreamError
from dastream.events import Act, DialogEnded, DialogStarted, TurnEnded
from dastream.inputs import (
    Audio,
    ChooseProfile,
    Correct,
    EndDialog,
    PromptEnded,
    PromptStarted,
    SetClock,
    StartDialog,
    Tick,
    Transcript,
)
from dastream.words import Word
from tests.support.kiosk import Kiosk, kiosk_model, timed
from tests.support.voices import silence, voice

texts = st.lists(st.sampled_from(["yes", "to", "Brno?", "is", "it", "direct", "um", "..."]), max_size=6).map(
    " ".join
)


@st.composite
def transcripts(draw):
    text, start = draw(texts), draw(st.none() | st.sampled_from([0.0, 0.4, 2.0, 600.0]))
    return Transcript(
        text,
        draw(st.booleans()),
        None if start is None else timed(text, start, start + 0.2 * len(text.split())),
        draw(st.sampled_from([None, None, "a"])),
        draw(st.sampled_from([None, False])),
        draw(st.sampled_from(["kiosk", "kiosk", "hall"])),
        draw(st.sampled_from(["visitor", "agent"])),
    )


SOUNDS = [Audio(voice((120, 180), 0.45).tobytes()), Audio(silence(0.45).tobytes()), Audio(bytes(9600), True)]
CONTROLS = [
    StartDialog("same"),
    EndDialog(),
    PromptStarted("Is it to Brno?"),
    PromptEnded(),
    ChooseProfile("ann"),
]
inputs = transcripts() | st.sampled_from(SOUNDS) | st.sampled_from(CONTROLS)
scripts = st.lists(st.tuples(st.sampled_from([0, 0.1, 0.45, 0.45, 2, 40]), inputs), min_size=8, max_size=25)


def played(script, ticking=False):
    kiosk = Kiosk()
    for step, item in script:
        until = kiosk.now + step
        while ticking and (due := kiosk.engine.deadline) is not None and due < until:
            kiosk.now = due
            kiosk.feed(Tick())
        kiosk.now = until
        kiosk.feed(item)
    return kiosk


def timeless(events):
    """The events without when they were made."""
    rows = msgspec.to_builtins(events)
    for row in rows:
        for part in (row, *row.get("acts", ())):
            del part["time"]
    return rows


@given(scripts)
def test_every_id_ends_exactly_once_and_its_turn_and_dialog_end_after_it(script):
    kiosk = played(script)
    kiosk.events += kiosk.engine.close(kiosk.now)
    histories, running, unreported = defaultdict(list), {}, defaultdict(list)
    for event in kiosk.events:
        if isinstance(event, DialogStarted):
            assert running.setdefault(event.site, event) is event
        elif isinstance(event, DialogEnded):
            assert running.pop(event.site).dialog == event.dialog
        elif isinstance(event, TurnEnded):
            assert unreported.pop(event.turn) == event.acts
        elif isinstance(event, Act):
            assert running[event.site].dialog == event.dialog
            histories[event.id].append(event)
            if event.state == "final":
                unreported[event.turn].append(event)
    assert not running and not unreported
    for history in histories.values():
        assert [act.revision for act in history] == list(range(1, len(history) + 1))
        assert [act.state == "partial" for act in history] == [True] * (len(history) - 1) + [False]


@given(scripts, scripts)
def test_later_input_never_changes_a_final(script, later):
    before, after = played(script).finals, played(script + later)
    assert after.finals[: len(before)] == before
    assert all(after.all(Act, id=act.id)[-1] == act for act in before)


@given(scripts)
def test_ticks_change_nothing_but_the_time_of_events(script):
    assert timeless(played(script, ticking=True).events) == timeless(played(script).events)


def test_two_acts_in_one_utterance_come_before_their_turns_end():
    kiosk = Kiosk()
    acts = kiosk.say("Yes please, when does it leave")
    assert [(act.label, act.text) for act in acts] == [
        ("yes", "Yes please,"),
        ("other_question", "when does it leave"),
    ]
    assert kiosk.events[-1].acts == acts


def test_intonation_changes_the_result():
    def asked(hertz):
        kiosk = Kiosk()
        kiosk.pause(1)
        times = kiosk.speak(0.7, hertz)
        kiosk.pause(0.4)
        (act,) = kiosk.say("to brno", times)
        assert act.prosody
        return act.scores.get("yes_no_question", 0)

    assert asked((120, 115, 130, 210)) > 2 * asked((140, 135, 110, 85))


def test_the_prompt_changes_the_result_until_a_new_dialog():
    def yeah(*before):
        kiosk = Kiosk()
        for item in before:
            kiosk.feed(item)
            kiosk.wait(5)
        return kiosk.say("yeah")[0]

    question = PromptStarted("Shall I book it?", "p1", expects_confirmation=True)
    answer, listening = yeah(question), yeah(PromptStarted("The train leaves at nine."))
    assert answer.scores["yes"] > listening.scores["yes"]
    assert answer.prompt == "p1"
    anew = yeah(question, StartDialog())
    assert (anew.scores, anew.prompt) == (yeah().scores, None)


def test_a_new_dialog_drops_the_pitch_baseline():
    def last_scores(first_voice, *between):
        kiosk = Kiosk()
        for hertz, then in ((first_voice, between), ((120, 150), ())):
            kiosk.pause(1.2)
            times = kiosk.speak(0.9, hertz)
            kiosk.pause(0.6)
            kiosk.say("to brno", times)
            for item in then:
                kiosk.feed(item)
        return np.array(list(kiosk.finals[-1].prosody_scores.values()))

    high, low = (260, 240), (100, 90)
    same = abs(last_scores(high, StartDialog()) - last_scores(low, StartDialog())).max()
    assert same < abs(last_scores(high) - last_scores(low)).max() / 4


def test_ids_do_not_repeat_when_a_dialogs_name_does_or_after_a_restart():
    ids = []
    for kiosk in Kiosk(seed=None), Kiosk(seed=None):
        for _ in range(2):
            kiosk.feed(StartDialog("order-7"))
            (act,) = kiosk.say("hello")
            assert act.dialog == "order-7"
            ids += [act.id, act.turn]
    assert len(set(ids)) == 8


def test_a_dialog_ends_when_idle_and_words_open_the_next():
    kiosk = Kiosk(dialog_idle=10)
    (first,) = kiosk.say("hello")
    assert kiosk.engine.deadline == 10
    assert not kiosk.wait(9.9)
    assert [event.reason for event in kiosk.wait(0.1)] == ["idle"]
    assert kiosk.engine.deadline is None
    (second,) = kiosk.say("hello", (70.0, 70.5))
    assert second.dialog != first.dialog
    assert (second.start, second.end) == (0, 0.5)
    assert kiosk.all(DialogStarted)[-1].origin == "1970-01-01T00:00:09.500Z"


def test_stepping_the_wall_clock_changes_only_stamps():
    kiosk = Kiosk()
    kiosk.say("a ticket", end_of_utterance=False)
    assert not kiosk.feed(SetClock(86_400.0))
    kiosk.say("to brno")
    assert kiosk.events[-1].time == "1970-01-02T00:00:00.000Z"
    assert len(kiosk.all(TurnEnded)) == 1


def learned(kiosk, text, label):
    """Correct a sentence as the service would. Returns the profile's name and the profile."""
    (act,) = kiosk.say(text)
    kiosk.feed(EndDialog())
    kiosk.feed(Correct(act.id, label))
    name, _, id, label, example = kiosk.engine.corrections.popleft()
    return name, Corrections(kiosk.engine.model).correct(name, id, label, example)


def test_a_correction_teaches_its_sites_profile_and_no_other():
    kiosk = Kiosk()
    name, profile = learned(kiosk, "platform nine", "order")
    kiosk.engine.set_profile(name, profile)
    assert name == "site:kiosk"
    (here,), (elsewhere,) = kiosk.say("platform nine"), kiosk.say("platform nine", site="hall")
    assert (here.label, elsewhere.scores) == ("order", kiosk.finals[0].scores)
    assert kiosk.engine.explain("kiosk", here.id)
    kiosk.engine.set_profile(name, None)
    assert kiosk.say("platform nine")[0].label != "order"


def test_a_profile_serves_its_namesake_or_whoever_chooses_it_until_the_dialog_ends():
    kiosk = Kiosk()
    kiosk.feed(ChooseProfile("ann"))
    name, profile = learned(kiosk, "platform nine", "order")
    kiosk = Kiosk(profiles={name: profile})
    assert kiosk.say("platform nine", speaker="ann", site="hall")[0].label == "order"
    kiosk.feed(ChooseProfile("ann"))
    kiosk.feed(StartDialog())
    assert kiosk.say("platform nine")[0].label == "order"
    kiosk.wait(31)
    assert kiosk.say("platform nine")[0].label != "order"
    with pytest.raises(DastreamError, match="another model"):
        Kiosk(replace(kiosk_model(), temperature=7.0), profiles={name: profile})


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        *[
            (Transcript("hi", site=name), "cannot name a site")
            for name in ("a/b", "+", "#", "..", "", "$SYS", "x" * 65)
        ],
        (Transcript("hi", speaker="a\x1b[2J"), "cannot name a speaker"),
        (ChooseProfile("../x"), "cannot name a profile"),
        (Transcript("a " * 1001), "more than 1000 words"),
        (Transcript("a", words=[Word("a", 0, 1)] * 1001), "more than 1000 words"),
        (Transcript("a" * 501), "more than 500 characters"),
        (Transcript("a", id="x" * 129), "up to 128"),
        (PromptStarted("hi", duration=-1), "duration"),
        (Audio(b"abc"), "odd number"),
        (Correct("nobody-1", "yes"), "not among the last 100"),
    ],
)
def test_a_refused_input_names_the_cause_and_loses_no_timer(item, cause):
    kiosk = Kiosk()
    kiosk.say("a ticket", end_of_utterance=False)
    kiosk.now += 10
    with pytest.raises(BadMessage, match=cause):
        kiosk.feed(item)
    kiosk.wait(0)
    assert kiosk.heard == "a ticket"


def test_a_correction_needs_one_of_the_models_labels():
    kiosk = Kiosk()
    with pytest.raises(BadMessage, match="use statement, order"):
        kiosk.feed(Correct(kiosk.say("hello")[0].id, "salute"))
    assert not kiosk.engine.corrections


def test_new_sites_displace_only_long_quiet_ones_and_a_reserved_one_always_has_room():
    kiosk = Kiosk(max_sites=2, reserved_sites=("own",))
    kiosk.say("hello", site="a")
    kiosk.wait(20)
    kiosk.say("hello", site="b")
    with pytest.raises(BadMessage, match="max_sites"):
        kiosk.say("hello", site="c")
    kiosk.wait(15)
    assert kiosk.say("hello", site="c")
    assert kiosk.say("hello", site="own")
    assert list(kiosk.engine.sites) == ["b", "c", "own"]


def test_speakers_are_limited_within_a_dialog_and_not_beyond_it():
    kiosk = Kiosk(max_speakers=2)
    for names in ("ab", "cd"):
        kiosk.feed(StartDialog())
        assert all(kiosk.say("hello", speaker=name) for name in names)
        with pytest.raises(BadMessage, match="max_speakers"):
            kiosk.say("hello", speaker="e")
