import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.audio.pitch import Contour
from dastream.prosody.features import Baseline, describe, melody
from dastream.words import Word

WORDS = [Word("to", 0.0, 0.2), Word("brno", 0.2, 0.6)]
RISE = np.geomspace(100, 150, 60)


def contour(pitch, db=-20.0, confidence=0.5):
    pitch = np.array(pitch, np.float32)
    return Contour(0.0, pitch, np.zeros_like(pitch) + db, np.zeros_like(pitch) + confidence)


def test_a_first_act_is_described_alike_for_any_voice_and_loudness():
    low, high = (describe(c, WORDS, Baseline(), True) for c in (contour(RISE), contour(RISE * 2.2, -45)))
    assert low == pytest.approx(high, abs=1e-3)


def test_a_raised_voice_shows_against_the_baseline_which_only_finals_move():
    baseline = Baseline()
    usual = describe(contour(RISE), WORDS, baseline, learn=True)
    raised = describe(contour(RISE * 1.5), WORDS, baseline, learn=False)
    assert np.abs(raised - usual).max() > 0.5
    assert describe(contour(RISE), WORDS, baseline, learn=False) == pytest.approx(usual)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_brief_octave_error_is_repaired(factor):
    pitch = np.full(60, 150.0)
    pitch[-6:] *= factor
    steps, tones = melody(contour(pitch))
    assert len(steps) == 60 and np.ptp(tones) < 0.01


def test_a_clear_leap_of_an_octave_is_believed():
    _, tones = melody(contour([150] * 40 + [300] * 20, confidence=0.8))
    assert np.ptp(tones) == pytest.approx(12)


def test_blips_formants_and_faint_echo_are_not_melody():
    pitch = [100] * 30 + [0] * 5 + [130] * 2 + [0] * 5 + [480] * 6 + [100] * 12
    steps, _ = melody(contour(pitch, db=np.r_[np.full(48, -20), np.full(12, -55)]))
    assert steps.tolist() == list(range(30))


@given(
    st.lists(st.tuples(st.sampled_from([0, 60, 100, 105, 200, 600]), st.integers(1, 12)), max_size=8),
    st.floats(-2, 2),
    st.booleans(),
)
def test_any_contour_gives_finite_features_or_none(runs, word_start, estimated):
    pitch = [hertz for hertz, steps in runs for _ in range(steps)]
    words = [Word("a", word_start, word_start + 0.1, estimated)]
    features = describe(contour(pitch, db=-np.arange(len(pitch)) % 50 - 60), words, Baseline(), True)
    assert features is None or np.isfinite(features).all()
    assert features is None or any(pitch)
