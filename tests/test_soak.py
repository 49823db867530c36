from tools.soak import soak


def test_memory_stays_flat_once_the_histories_are_full():
    *_, before, after = soak(dialogs=48, period=60, samples=4, audio_every=12)
    assert after.acts - before.acts > 100
    assert after.objects - before.objects < 400
