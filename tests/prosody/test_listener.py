import numpy as np
import pytest

from dastream.audio.channel import Channel
from dastream.audio.files import Playback
from dastream.audio.resample import FULL_SCALE, to_int16
from dastream.prosody.fusion import Fusion
from dastream.prosody.listener import Listener
from dastream.training.prosody import train_fusion
from dastream.training.prosody_noise import noise, telephone
from dastream.words import Word, split, spread
from tests.support.voices import melodies, silence, voice

LABELS = ("yes", "statement", "order", "yes_no_question", "repeat_request")
QUESTIONS = ("yes_no_question", "repeat_request")
RISE, FALL = [140, 140, 210], [140, 140, 100]
WORDS = [Word("to", 3.0, 3.1), Word("brno", 3.1, 3.6)]
UNSURE = {"statement": 0.6, "yes_no_question": 0.4}


def scores(**given):
    found = np.array([given.get(label, 1e-4) for label in LABELS])
    return found / found.sum()


@pytest.fixture(scope="module")
def fusion(tmp_path_factory):
    shapes = {"statement": [1, 1, 0.7], "yes_no_question": [1, 1, 1.5], "order": [1.5, 1, 1]}
    lines = melodies(tmp_path_factory.mktemp("speech"), shapes, each=8)
    posteriors = np.array([scores(statement=1, order=1, yes_no_question=1)] * len(lines))
    trained = train_fusion(lines, posteriors, LABELS, questions=QUESTIONS)
    return Fusion.from_stored(trained.meta, trained.arrays())


def recording(hertz):
    return np.concatenate([silence(3), voice(hertz, 0.6), silence(2)])


def judge(fusion, samples, given=UNSURE, words=WORDS, until=3.8, final=True):
    channel = Playback(samples).until(until)
    verdict = Listener(fusion, LABELS).judge(channel, "visitor", words, scores(**given), final)
    if isinstance(verdict, str):
        return verdict
    assert verdict.scores.sum() == pytest.approx(1) == sum(verdict.prosody_scores.values())
    return LABELS[verdict.scores.argmax()]


def in_noise(samples):
    return samples + noise(len(samples), "pink", np.random.default_rng(1)) * 10 ** (-30 / 20)


@pytest.mark.parametrize("line", [np.asarray, telephone, in_noise])
def test_a_new_visitors_melody_decides_what_the_words_leave_open(fusion, line):
    rise, fall = (to_int16(line(recording(hertz) / FULL_SCALE)) for hertz in (RISE, FALL))
    assert judge(fusion, rise) == "yes_no_question"
    assert judge(fusion, fall, {"statement": 0.4, "yes_no_question": 0.6}) == "statement"


def test_a_final_is_judged_on_the_audio_that_is_there(fusion):
    assert judge(fusion, recording(RISE), until=3.6) == "yes_no_question"


def test_a_partial_is_judged_only_once_the_voice_pauses(fusion):
    assert judge(fusion, recording(RISE), until=3.6, final=False) == "still speaking"
    assert judge(fusion, recording(RISE), until=3.8, final=False) == "yes_no_question"


@pytest.mark.parametrize("words", [spread(split("to brno"), 1, 5), spread(split("brno"), 4.2, 4.8)])
def test_estimated_times_find_the_voice_amid_silence(fusion, words):
    assert judge(fusion, recording(RISE), words=words, until=5) == "yes_no_question"


def test_a_rise_that_outlasts_the_recognisers_word_is_heard(fusion):
    assert judge(fusion, recording(RISE), words=[Word("brno", 3.0, 3.42)]) == "yes_no_question"


@pytest.mark.parametrize("hertz", [RISE, FALL, [210, 140, 140]])
def test_labels_that_the_speech_lacked_are_not_erased(fusion, hertz):
    assert judge(fusion, recording(hertz), {"yes": 0.4, "statement": 0.3, "order": 0.3}) == "yes"
    assert judge(fusion, recording(hertz), {"yes": 0.96, "yes_no_question": 0.04}) == "yes"
    assert (
        judge(fusion, recording(hertz), {"repeat_request": 0.6, "yes_no_question": 0.4}) == "repeat_request"
    )


def test_an_okay_becomes_a_question_only_by_rising(fusion):
    okay = {"yes": 0.85, "yes_no_question": 0.15}
    assert judge(fusion, recording(RISE), okay) == "yes_no_question"
    assert judge(fusion, recording(FALL), okay) == "yes"


def test_a_rise_does_not_overrule_words_that_are_surely_a_statement(fusion):
    assert judge(fusion, recording(RISE), {"statement": 0.96, "yes_no_question": 0.04}) == "statement"


def test_without_usable_audio_the_reason_is_given(fusion):
    assert judge(fusion, recording(RISE), words=split("to brno")) == "the words have no times"
    assert judge(fusion, recording(RISE), until=2) == "no audio for these words"
    assert judge(fusion, silence(5)) == "no pitch in these words' audio"
    assert judge(fusion, recording(RISE), words=spread(split("to"), 3, 3.2)) == "the act's end has no time"
    assert isinstance(Listener(fusion, LABELS).judge(Channel(), "a", WORDS, scores(), True), str)


def test_each_speakers_finals_shape_their_own_later_verdicts_and_partials_do_not(fusion):
    def after(speaker, final):
        listener = Listener(fusion, LABELS)
        listener.judge(Playback(recording([250, 200])).until(4), speaker, WORDS, scores(), final)
        return listener.judge(Playback(recording(RISE)).until(4), "a", WORDS, scores(), True).prosody_scores

    assert after("a", False) == after("b", True) != after("a", True)


@pytest.mark.parametrize(
    ("speaker", "hertz", "said", "final", "label"),
    [
        ("a", RISE, "statement", True, "statement"),
        ("b", RISE, "statement", True, "yes_no_question"),
        ("a", RISE, "statement", False, "yes_no_question"),
        ("a", RISE, "yes_no_question", True, "yes_no_question"),
        ("a", FALL, "statement", True, "yes_no_question"),
    ],
)
def test_a_rise_counts_less_only_from_one_whose_final_statements_rise(
    fusion, speaker, hertz, said, final, label
):
    listener, earlier = Listener(fusion, LABELS), Playback(recording(hertz)).until(4)
    for _ in range(5):
        listener.judge(earlier, speaker, WORDS, scores(**{said: 1}), final)
    fragment = scores(statement=0.8, yes_no_question=0.2)
    verdict = listener.judge(Playback(recording(RISE)).until(4), "a", WORDS, fragment, True)
    assert LABELS[verdict.scores.argmax()] == label
