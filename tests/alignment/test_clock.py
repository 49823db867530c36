import numpy as np
import pytest

from dastream.alignment.clock import DOUBTFUL
from dastream.events import Act
from dastream.inputs import PromptStarted, StartDialog, Transcript
from dastream.words import Word
from tests.support.kiosk import Kiosk, timed
from tests.support.voices import silence, voice
from tools.clock_accuracy import DELAYS, ORIGINS, measure_corpus

SENTENCES = [
    ("a ticket please", 1.1),
    ("yes", 0.35),
    ("when does the next one leave", 1.7),
    ("thank you", 0.7),
]


@pytest.fixture
def kiosk():
    kiosk = Kiosk()
    kiosk.feed(StartDialog())
    kiosk.pause(2.5)
    return kiosk


@pytest.mark.parametrize("delay", [0.06, 2.9])
@pytest.mark.parametrize(
    "zero",
    [lambda n, start: -1.7e9, lambda n, start: start - 0.4, lambda n, start: 600 * (n > 1), None],
    ids=["stream", "utterance", "jumping", "absent"],
)
def test_acts_are_placed_on_their_speech_on_any_clock(kiosk, zero, delay):
    audio, spans = np.zeros(0, "<i2"), []
    for _, seconds in SENTENCES:
        spans.append((2.5 + len(audio) / 16_000, 2.5 + len(audio) / 16_000 + seconds))
        audio = np.concatenate([audio, voice((130, 110), seconds), silence(1.2)])
    audio, ends = np.concatenate([audio, silence(2)]), []
    for n, ((text, _), (start, end)) in enumerate(zip(SENTENCES, spans, strict=True)):
        count = round((end + delay - kiosk.now) * 16_000)
        kiosk.play(audio[:count])
        audio = audio[count:]
        ends.append(kiosk.say(text, zero and (start - zero(n, start), end - zero(n, start)))[-1].end)
    assert ends == pytest.approx([end for _, end in spans], abs=0.1)
    assert all(act.prosody for act in kiosk.finals)


def test_the_bank_call_is_placed_within_100_ms(data):
    outcomes = measure_corpus(data / "bank-call" / "acts.jsonl")
    cases = [(origin, delay) for origin in ORIGINS if origin != "no times" for delay in DELAYS]
    assert sum(outcomes[case, "within 100 ms"] for case in cases) >= 0.95 * 17 * len(cases)


def test_words_in_the_midst_of_other_speech_get_nobodys_pitch(kiosk):
    for _ in range(7):
        kiosk.speak(0.8, (110, 200))
        kiosk.pause(0.1)
    (act,) = kiosk.say("to brno", (0.2, 0.8))
    assert (act.prosody, act.no_prosody) == (False, DOUBTFUL)


@pytest.mark.parametrize("times", [None, (7.0, 7.3)])
def test_words_heard_in_silence_are_not_acts(kiosk, times):
    for final in (False, True):
        kiosk.say("the", times, final=final)
    assert not kiosk.all(Act)
    spoken = kiosk.speak(0.7)
    kiosk.pause(0.4)
    kiosk.say("to brno", spoken)
    kiosk.pause(3)
    kiosk.say("thank you", times)
    assert (kiosk.heard, kiosk.health.counts.ghosts) == ("to brno", 2)


@pytest.mark.parametrize("ghost", [(0.3, 0.6), (0.0, 2.5)], ids=["apart", "stretched"])
def test_a_ghost_on_the_front_of_a_sentence_is_dropped(kiosk, ghost):
    times = kiosk.speak(1.0)
    kiosk.pause(0.4)
    kiosk.feed(Transcript("the is it direct", words=[Word("the", *ghost), *timed("is it direct", *times)]))
    assert kiosk.heard == "is it direct"


def test_a_first_word_that_takes_in_the_silence_before_it_is_kept(kiosk):
    start, end = kiosk.speak(1.0)
    kiosk.pause(0.4)
    words = [Word("is", 0.0, start + 0.2), *timed("it direct", start + 0.2, end)]
    kiosk.feed(Transcript("is it direct", words=words))
    (act,) = kiosk.finals
    assert (act.text, act.end) == ("is it direct", pytest.approx(end, abs=0.1))


def test_words_are_kept_where_silence_proves_nothing(kiosk):
    assert kiosk.say("typed", typed=True)
    assert kiosk.say("queued", late=True)[0].late
    kiosk.speak(0.7)
    kiosk.pause(8)
    assert kiosk.say("very late", (0.1, 0.8))
    kiosk.play(np.zeros(20 * 16_000, "<i2"))
    assert kiosk.health.microphones["visitor"].state == "zeros"
    assert kiosk.say("muted")[0].no_prosody == "no audio"
    kiosk.pause(16)
    kiosk.wait(2)
    assert kiosk.say("unplugged")


def test_a_microphone_that_misses_whole_sentences_is_not_believed(kiosk):
    for text in ("thanks for watching", "thanks for watching", "is it direct", "when does it leave"):
        kiosk.say(text)
    assert (kiosk.heard, kiosk.health.microphones["visitor"].state) == ("when does it leave", "deaf")
    times = kiosk.speak(0.7)
    kiosk.pause(0.4)
    assert kiosk.say("to brno", times)[0].prosody
    assert kiosk.health.microphones["visitor"].state == "ok"


def test_a_late_yes_does_not_answer_a_prompt_that_began_after_it(kiosk):
    for prompt in (None, "book?"):
        times = kiosk.speak(0.4)
        kiosk.pause(0.5)
        if prompt is None:
            kiosk.feed(PromptStarted("Shall I book it?", "book?", expects_confirmation=True))
        kiosk.pause(0.5)
        assert kiosk.say("yes", times)[0].prompt == prompt
        kiosk.pause(1)
