from dastream.corpus.lines import Line
from dastream.tagging.model import Model
from dastream.words import Word
from tools.switchboard import Hypothesis, measure


def timed(text, start):
    return [Word(word, start + n / 4, start + (n + 1) / 4) for n, word in enumerate(text.split())]


def test_a_missed_act_is_an_error_and_a_question_without_partials_is_not_early():
    said = [("where is the station", "qw", 0), ("what time is it", "qw", 5), ("i live in dallas", "sd", 10)]
    lines = [Line(text, "d", "A", tag, at, at + 1, timed(text, at)) for text, tag, at in said]
    heard = [("where is the", False, 0), ("where is the station", True, 0), ("what time is it", True, 5)]
    hypotheses = [Hypothesis("d", "A", final, timed(text, at)) for text, final, at in heard]
    errors, partials = measure(lines, hypotheses, Model.load("kiosk-en"))
    assert [(row[1], row[3]) for row in errors.rows] == [("0.0", "0.0"), ("33.3", "33.3")]
    assert [figure for _, figure in partials.rows[:4]] == ["2", "50.0", "1", "100.0"]
