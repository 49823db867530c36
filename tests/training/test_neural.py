import itertools
import random

import numpy as np
import pytest

from dastream.corpus.lines import Line
from dastream.offline import tag_lines
from dastream.tagging.encoder import Encoder, EncoderMeta, signals
from dastream.tagging.model import Model
from dastream.tagging.scene import END, Token
from dastream.tagging.weights import allowed_transitions
from dastream.training.neural.noise import coarsened, recognized
from dastream.training.neural.settings import EncoderSettings, Source
from dastream.training.neural.vocabulary import Vocabulary
from dastream.words import Word

torch = pytest.importorskip("torch", reason="needs the encoder extra")
torch.set_num_threads(1)

from dastream.training.neural.batches import CLOSING, INSIDE, LAST, READ, Task  # noqa: E402
from dastream.training.neural.crf import Crf  # noqa: E402
from dastream.training.neural.fit import fit_encoder  # noqa: E402
from dastream.training.neural.network import Network  # noqa: E402
from dastream.training.neural.reading import Reading  # noqa: E402

LABELS = ("ask", "tell", "agree", "listen")


def dialogs(count):
    """In these, only the other side's act tells what "yeah" means."""
    rng, lines = random.Random(0), []
    for dialog in map(str, range(count)):
        asks, thing = rng.random() < 0.5, rng.choice(("red", "late", "far"))
        lines += [
            Line(f"{'is it' if asks else 'it is'} {thing}", dialog, "a", "ask" if asks else "tell"),
            Line("yeah", dialog, "b", "agree" if asks else "listen"),
            Line(f"it is {thing}", dialog, "b", "tell|agree" if asks else "tell"),
        ]
    return lines


def test_a_trained_encoder_finds_acts_and_uses_context_after_saving(tmp_path):
    settings = EncoderSettings(epochs=12, embedding=16, hidden=24, width=24, batch=128, learning_rate=0.02)
    other = Source([Line("far red", "x", "a", "own")] * 20, auxiliary=True)
    fit_encoder("toy", LABELS, [Source(dialogs(100)), other], settings, 0.5, 0).save(tmp_path / "toy.npz")
    lines = [Line("is it far", "1", "a"), Line("yeah", "1", "b")]
    lines += [Line("it is far", "2", "a"), Line("yeah it is red", "2", "b")]
    acts = tag_lines(lines, Model.load(tmp_path / "toy.npz"))
    assert [act.label for act in acts] == ["ask", "agree", "tell", "listen", "tell"]


def test_numpy_runs_the_network_that_pytorch_trained():
    torch.manual_seed(0)
    settings = EncoderSettings(embedding=8, hidden=6, width=5, layers=2)
    vocabulary = Vocabulary(dialogs(20), settings)
    network = Network(vocabulary, 1 + len(LABELS), settings).eval()
    timing = tuple(np.linspace(0.1, 1, 16))
    tokens = [Token(word, timing, "tell", "red", True) for word in ("yeah", "it", "is", "far", END)]
    columns = [[(vocabulary.index[token.word], vocabulary.index[token.heard], 2)] for token in tokens]
    hidden, _ = network(
        *torch.tensor(columns).unbind(-1), torch.tensor([[signals(t)] for t in tokens]).float()
    )
    encoder = Encoder(EncoderMeta(2, False), network.arrays(1 + len(LABELS)), LABELS)
    ours = encoder.combine(encoder.run(tokens, encoder.initial)[1])
    assert ours == pytest.approx(hidden[2, :, 0].detach().numpy(), abs=5e-3)


def test_the_sequence_loss_is_minus_the_log_probability_of_the_allowed_paths():
    torch.manual_seed(0)
    crf, hidden = Crf(3, 2), torch.randn(3, 4, 1, 3)
    crf.transitions.data.normal_()
    places = torch.tensor([[INSIDE], [LAST], [LAST], [CLOSING]])
    allowed = torch.tensor([[[True, False]], [[True, False]], [[True, True]], [[True, True]]])
    loss = crf(hidden, allowed, places, torch.zeros(4, 1, dtype=torch.bool))[0]
    emissions = crf.output(hidden[2, :3, 0]).detach().numpy()
    transitions = np.where(allowed_transitions(2), crf.transitions.detach().numpy(), -np.inf)
    mass = {
        path: np.exp(emissions[range(3), path].sum() + transitions[path[:-1], path[1:]].sum())
        for path in itertools.product(range(4), range(4), (2, 3))
    }
    assert loss.item() == pytest.approx(
        -np.log((mass[0, 2, 2] + mass[0, 2, 3]) / sum(mass.values())), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(20))
def test_noise_keeps_each_line_with_its_label_and_times_that_run_forwards(seed):
    lines = [
        Line("i would like a ticket", "d", speaker, label)
        for speaker, label in zip("abba", LABELS, strict=True)
    ]
    noisy = recognized(lines, ["the"], random.Random(seed))
    assert [(line.speaker, line.label) for line in noisy] == [(line.speaker, line.label) for line in lines]
    assert all(line.words for line in noisy)
    times = [
        time for line in noisy for word in line.words for time in (word.start, word.end) if time is not None
    ]
    assert times == sorted(times)


@pytest.mark.parametrize("seed", range(20))
def test_asides_join_only_their_own_speakers_acts_and_no_word_is_lost(seed):
    rng = random.Random(seed)
    lines = [Line(str(n), "d", rng.choice("aab"), rng.choice(LABELS)) for n in range(200)]
    joined = coarsened(lines, ("listen", "agree"), rng)
    assert len(joined) < len(lines)
    assert " ".join(line.text for line in joined.values()) == " ".join(line.text for line in lines)
    for index, line in joined.items():
        parts = [lines[int(word)] for word in line.text.split()]
        assert lines[index] in parts
        assert {part.speaker for part in parts} == {line.speaker}
        assert line.label == lines[index].label == min((p.label for p in parts), key=LABELS.index)
        assert sum(part.label in ("ask", "tell") for part in parts) <= 1


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """An untrained masked language model that knows the toy words."""
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    folder = tmp_path_factory.mktemp("reader")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "is", "it", "red", "late", "far", "##ther"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 8}
    BertForMaskedLM(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


def test_rewording_swaps_only_whole_content_words_and_keeps_their_times(reader):
    timed = Line("it is red", words=[Word("it", 0, 1), Word("is", 1, 2), Word("red", 2, 3)])
    pieces, unread = Line("is it farther"), Line("is it late")
    reading, rng = Reading(reader, [timed, pieces], ["red", "late", "farther"]), random.Random(0)
    versions = {tuple(reading.reworded(timed, 1, rng).words) for _ in range(20)}
    assert versions == {(*timed.words[:2], Word(text, 2, 3)) for text in ("red", "late")}
    assert [reading.reworded(line, 1, rng) for line in (pieces, unread)] == [pieces, unread]


def test_each_token_is_paired_with_the_readers_state_at_its_own_word(reader):
    lines = [
        Line("is it far", "d", "a", "ask"),
        Line("yeah", "d", "b", "agree"),
        Line("it is", "d", "b", "tell"),
    ]
    settings, reading = EncoderSettings(), Reading(reader, lines, [])
    task = Task(LABELS, Vocabulary(lines, settings), settings, 0.5)
    task.add(lines, 1, reading)
    (batch,) = task.batches(0, random.Random(0))
    assert sorted(run.columns[:, READ].tolist() for run in batch) == [[0, 1, 2, 0], [3, 4, 5, 0]]
    assert len(reading.states) == 6


def test_a_reader_changes_what_is_learnt_and_a_label_bias_only_that_labels_ending(reader):
    def weights(**more):
        settings = EncoderSettings(epochs=1, embedding=8, hidden=8, width=8, **more)
        return fit_encoder("toy", LABELS, [Source(dialogs(20))], settings, 0.5, 0).weights

    taught, biased = weights(reader=reader), weights(reader=reader, label_bias={"tell": -2})
    assert np.isfinite(taught.dense).all()
    assert not np.array_equal(taught.dense, weights().dense)
    assert biased.bias - taught.bias == pytest.approx([0, 0, 0, 0, 0, -2, 0, 0], abs=1e-6)
