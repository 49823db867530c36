import gc
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dastream.audio.channel import Channel
from dastream.audio.pitch import STEP
from dastream.audio.resample import FULL_SCALE, to_int16
from dastream.training.prosody_noise import COLOURS, noise, telephone
from tests.support.voices import silence, voice

RATE = 16000


def hear(*pieces, channel=None, start=0.0):
    channel, samples = channel or Channel(), np.concatenate(pieces)
    return channel, channel.push(samples.tobytes(), start + len(samples) / RATE)


def steady(colour, seconds, db):
    return noise(round(seconds * RATE), colour, np.random.default_rng(0)) * 10 ** (db / 20)


def spoken_seconds(channel):
    return sum(end - start for start, end in channel.speech(-math.inf, math.inf))


def test_a_short_yes_is_kept_whole_on_the_callers_clock():
    channel, marks = hear(silence(1), voice([150, 120], 0.15), silence(0.6), start=500)
    assert [mark.started for mark in marks] == [True, False]
    assert 500.85 < marks[0].at < 501 and 501.15 <= marks[1].at < 501.25
    assert channel.speech(0, math.inf) == [(marks[0].at, marks[1].at)]
    assert channel.speech(501.05, 501.1) == [(501.05, 501.1)]
    assert not channel.speaking


def test_a_stop_consonant_does_not_end_speech_and_a_click_does_not_start_it():
    click = np.full(40, 30000, "<i2")
    word = voice([150, 120], 0.3)
    channel, marks = hear(silence(1), click, silence(1), word, silence(0.12), word)
    assert len(marks) == 1 and marks[0].at > 1.8 and channel.speaking


@pytest.mark.parametrize("colour", COLOURS)
@pytest.mark.parametrize("db", [-45, -20, 0])
def test_steady_noise_is_not_speech_even_when_it_clips(colour, db):
    assert hear(to_int16(steady(colour, 8, db)))[1] == []


def test_a_hum_is_not_speech():
    hum = voice([100, 100], 9)[RATE:] / FULL_SCALE
    assert hear(to_int16(hum + steady("pink", 8, -45)))[1] == []


def test_a_fan_that_is_switched_on_passes_for_speech_only_briefly():
    channel, _ = hear(silence(2), to_int16(steady("pink", 10, -20)))
    assert spoken_seconds(channel) < 3 and not channel.speaking


@pytest.mark.parametrize("colour", COLOURS)
def test_a_voice_5_db_above_noise_is_found_with_most_of_its_pitch(colour):
    clean = np.concatenate([silence(3), voice([130, 130], 0.8), silence(1)]) / FULL_SCALE
    channel, marks = hear(to_int16(clean + steady(colour, 4.8, -25)))
    assert [mark.at for mark in marks] == pytest.approx([3, 3.8], abs=0.12)
    assert np.mean(np.abs(channel.contour(3.05, 3.75).pitch - 130) < 5) > 0.8


@pytest.mark.parametrize("hertz", [(75, 110), (220, 140), (300, 520)])
@pytest.mark.parametrize("line", [np.asarray, telephone, lambda samples: samples * 40])
def test_pitch_is_followed_as_it_is_on_a_telephone_and_when_clipped(hertz, line):
    channel, _ = hear(silence(1.5), to_int16(line(voice(hertz, 1) / FULL_SCALE)), silence(0.5))
    contour = channel.contour(1.55, 2.45)
    wanted = hertz[0] * (hertz[1] / hertz[0]) ** (contour.start - 1.5 + STEP * np.arange(90))
    assert contour.pitch == pytest.approx(wanted, rel=0.04)
    assert spoken_seconds(channel) == pytest.approx(1.1, abs=0.1)


def test_levels_are_in_db_below_full_scale():
    channel, _ = hear(silence(0.5), voice([200, 200], 1, db=-26)[:-800])
    assert channel.level == pytest.approx(-26, abs=1)
    assert channel.contour(0.6, 1.3).energy == pytest.approx(np.full(70, -26), abs=1)
    assert hear(np.zeros(RATE, "<i2"))[0].level == -100


def test_a_recording_that_begins_in_mid_word_has_its_pitch():
    assert np.all(hear(voice([150, 150], 0.9)[1600:])[0].contour(0.05, 0.7).pitch > 0)


def test_the_newest_pitch_is_there_without_waiting_and_asking_changes_nothing():
    samples = np.concatenate([silence(1), voice([120, 240], 0.65), silence(1)])
    channel, _ = hear(samples[: round(1.65 * RATE)])
    assert len(channel.contour(1, 2, settled_only=True).pitch) < 60
    assert channel.contour(1, 2).pitch[-4] > 220
    channel.push(samples[round(1.65 * RATE) :].tobytes(), 2.65)
    assert np.array_equal(channel.contour(0, 3)[1:], hear(samples)[0].contour(0, 3)[1:])


TALK = np.concatenate([silence(0.4), voice([120, 180], 0.5), silence(0.4), voice([200, 100], 0.3)]).tobytes()


@settings(max_examples=25)
@given(st.lists(st.integers(0, len(TALK)), max_size=30))
def test_nothing_depends_on_the_blocks_even_if_they_split_a_sample(cuts):
    def result(ends):
        channel, marks = Channel(), []
        for start, end in zip([0, *ends], ends, strict=False):
            marks += channel.push(TALK[start:end], end / (2 * RATE))
        return pickle.dumps((marks, channel.contour(0, 9), channel.speech(0, 9), channel.level))

    assert result([*sorted(cuts), len(TALK)]) == result([len(TALK)])


@pytest.mark.parametrize(("gap", "flagged"), [(0.5, True), (86400, True), (5, False)])
def test_a_gap_ends_speech_and_later_audio_keeps_its_time(gap, flagged):
    channel, _ = hear(silence(1), voice([150, 150], 0.5))
    later = np.concatenate([silence(0.5), voice([200, 200], 0.5)])
    marks = channel.push(later.tobytes(), 2.5 + gap, after_gap=flagged)
    assert [mark.started for mark in marks] == [False, True]
    assert [mark.at for mark in marks] == pytest.approx([1.5, 1.9 + gap], abs=0.04)
    assert channel.contour(2.1 + gap, 2.4 + gap).pitch == pytest.approx(np.full(30, 200), abs=2)
    assert np.all(channel.contour(1.1 + gap, 1.4 + gap).energy == -100)


@pytest.mark.parametrize("speed", [0.998, 1.002])
def test_the_clock_follows_a_drifting_sound_card_through_bursty_delivery(speed):
    channel, block, rng = Channel(), silence(0.1).tobytes(), np.random.default_rng(0)
    for count in range(1, 901):
        channel.push(block, count * 0.1 * speed + rng.choice([0, 0.08]))
    assert channel.until == pytest.approx(90 * speed, abs=0.05)


def test_endless_speech_is_cut_into_segments_and_memory_stays_flat():
    phrase = np.concatenate([voice([140, 190, 120], 0.85), silence(0.15)])
    channel, marks = hear(silence(1), *[phrase] * 62, channel=Channel(history=5))
    starts, stops = [mark.at for mark in marks[::2]], [mark.at for mark in marks[1::2]]
    assert len(stops) == 2 and max(np.subtract(stops, starts[:2])) < 30.01
    assert starts[1:] == pytest.approx(stops, abs=0.3)
    assert channel.contour(0, math.inf).start > 57

    tracemalloc.start()
    held = []
    for start in 63, 73:
        hear(*[phrase] * 10, channel=channel, start=start)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 10_000
