import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from dastream.audio.files import Playback, read_audio
from dastream.audio.resample import Resampler, to_int16
from dastream.errors import DastreamError


def tone(rate, hertz=440, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_file_of_any_rate_keeps_its_length_pitch_and_level(tmp_path, rate):
    soundfile.write(tmp_path / "tone.flac", tone(rate), rate)
    samples = read_audio(tmp_path / "tone.flac")
    assert len(samples) == 8000
    assert np.abs(samples - to_int16(tone(16000)))[200:-200].max() < 20


def test_channels_are_mixed_or_kept_apart(tmp_path):
    left = to_int16(tone(16000)) // 2 * 2
    soundfile.write(tmp_path / "two.wav", np.column_stack([left, 0 * left]), 16000)
    assert np.array_equal(read_audio(tmp_path / "two.wav"), left // 2)
    assert np.array_equal(read_audio(tmp_path / "two.wav", mono=False).T, [left, 0 * left])


def test_a_file_without_samples_is_empty_audio(tmp_path):
    soundfile.write(tmp_path / "empty.wav", [], 48000)
    assert len(read_audio(tmp_path / "empty.wav")) == 0


def test_samples_beyond_full_scale_are_clipped(tmp_path):
    soundfile.write(tmp_path / "hot.wav", [2.0, -2.0, np.inf, np.nan], 16000, "FLOAT")
    assert read_audio(tmp_path / "hot.wav").tolist() == [32767, -32768, 32767, 0]


def test_an_unusable_file_is_named_with_the_cause(tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    soundfile.write(tmp_path / "slow.wav", np.zeros(10), 1)
    for name, cause in ("gone.wav", "No such file"), ("text.wav", "cannot decode"), ("slow.wav", "too few"):
        with pytest.raises(DastreamError, match=cause) as error:
            read_audio(tmp_path / name)
        assert name in str(error.value)


@given(st.lists(st.integers(0, 4410), max_size=8))
def test_resampling_does_not_depend_on_the_blocks(cuts):
    samples, resampler = to_int16(tone(44100, seconds=0.1)), Resampler(44100)
    pieces = [resampler.push(block) for block in np.split(samples, sorted(cuts))]
    pieces.append(resampler.push(samples[:0], last=True))
    assert np.array_equal(np.concatenate(pieces), Resampler(44100).push(samples, last=True))


def test_playback_goes_as_far_as_wanted_and_no_further_than_the_recording():
    playback = Playback(to_int16(tone(16000)))
    assert [playback.until(time).until for time in (0.2, 0.1, np.inf)] == pytest.approx([0.2, 0.2, 0.5])
