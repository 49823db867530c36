"""The rules that bring the training sources to one convention, and the written examples."""

import gzip
import json
from random import Random

import pytest

from dastream.corpus.reader import read_corpus, read_field
from dastream.words import split
from tools.corpora.__main__ import corpora
from tools.corpora.acts import LABELS
from tools.corpora.dialogs import DIALOGS, dialog_lines
from tools.corpora.english import convert
from tools.corpora.meetings import read_mrda
from tools.corpora.spelling import clean, spell_number
from tools.corpora.templates import EXAMPLES, read_sections
from tools.corpora.typed import read_typed
from tools.corpora.unsplit import czech_lines
from tools.corpora.written import written_lines


def shape(lines):
    """Each act's number of words and its label: the spelling of an interjection is drawn at random."""
    return [(len(line.text.split()), line.label) for line in lines]


def meeting(*acts):
    """MRDA rows from (speaker, tag, text), with a word every quarter of a second."""
    rows, at = [], 0
    for speaker, tag, text in acts:
        words = [[word, (at + n) / 4, (at + n + 1) / 4] for n, word in enumerate(text.split())]
        at += len(words)
        rows.append({"dialog": "d", "speaker": speaker, "tag": tag, "text": text, "words": words})
    return list(convert(map(read_mrda, rows), Random(0)))


@pytest.mark.parametrize(
    ("kind", "text", "acts"),
    [
        ("wh", "Yes please, when does it leave?", [(2, "yes"), (4, "other_question")]),
        ("decl", "No, it's the other one.", [(1, "no"), (4, "statement")]),
        ("decl", "No thanks, that's all. Bye!", [(2, "no"), (2, "statement"), (1, "goodbye")]),
        ("decl", "Hi, um so I need a room", [(1, "greeting"), (2, "floor"), (4, "statement")]),
        ("decl", "Thank you for your help, have a nice day.", [(5, "thanks"), (4, "goodbye")]),
        ("decl", "No seats are left.", [(4, "statement")]),
        ("decl", "Right now it is full.", [(5, "statement")]),
        ("decl", "can you print it", [(4, "yes_no_question")]),
        ("q", "Please print the ticket?", [(4, "order")]),
        ("imp", "Check out date is Friday.", [(5, "statement|order")]),
        ("imp", "Let's take the bus.", [(4, "statement|order")]),
        ("q", "To Brno?", [(2, "yes_no_question")]),
        ("q", "At what time?", [(3, "other_question")]),
        ("q", "Is it early or late?", [(5, "yes_no_question|other_question")]),
        ("q", "I need a cab,can you find me a cheap cab?", [(4, "statement"), (7, "yes_no_question")]),
        ("q", "If it rains, can I cancel it?", [(7, "yes_no_question")]),
        ("q", "Could you repeat that?", [(4, "repeat_request")]),
    ],
)
def test_a_typed_sentence_is_split_and_labelled_by_its_form(kind, text, acts):
    row = {"dialog": "d", "speaker": "user", "text": text, "label": kind}
    assert shape(convert([read_typed(row)], Random(0))) == acts


def test_yeah_answers_a_question_but_only_listens_to_an_explanation():
    asked = meeting(("a", "qy", "is it direct"), ("b", "s", "yeah it is"))
    told = meeting(("a", "s", "it is direct"), ("b", "b", "yeah"))
    assert [line.label for line in asked] == ["yes_no_question", "yes", "statement"]
    assert [line.label for line in told] == ["statement", "backchannel"]


def test_a_disruption_is_certain_only_where_the_words_break_off():
    lines = meeting(("a", "s.%--", "we could take the tr-"), ("b", "s.%-", "we could walk"))
    assert [(line.text, line.label) for line in lines] == [
        ("we could take the", "disruption"),
        ("we could walk", "statement|disruption"),
    ]


def test_split_acts_keep_their_word_times():
    lines = meeting(("a", "fh", "well"), ("a", "s", "so it works"))
    assert [(line.text, line.start, line.end) for line in lines] == [
        ("well so", 0, 0.5),
        ("it works", 0.5, 1),
    ]


def test_corpus_spelling_becomes_a_recognisers():
    assert [word.text for word in clean(split("'Kay, th- the x_m_l file"))] == ["okay,", "the", "xml", "file"]


@pytest.mark.parametrize(
    ("digits", "said"),
    [
        ("5:45pm", "five forty five pm"),
        ("9:05,", "nine oh five,"),
        ("$1,030", "one thousand thirty dollars"),
        ("20th", "twentieth"),
        ("22nd", "twenty second"),
        ("60614", "six zero six one four"),
    ],
)
def test_numbers_are_spelt_as_they_are_said(digits, said):
    assert spell_number(digits) == said


def test_a_czech_formula_before_a_comma_is_its_own_act():
    row = {"dialog": "d", "speaker": "", "text": "Ano, zavři to okno.", "label": "order"}
    assert shape(czech_lines(row)) == [(1, "yes"), (3, "order")]


@pytest.mark.parametrize("language", ["en", "cs"])
def test_the_written_examples_have_every_label_and_no_template_syntax_left(language):
    lines = list(written_lines(language, "train", Random(0), acts=2000))
    assert {part for line in lines for part in line.label.split("|")} == set(LABELS)
    assert not [line.text for line in lines if set(line.text) & set("()|;*/_")]


@pytest.mark.parametrize("language", ["en", "cs"])
def test_the_written_dev_split_has_frames_that_training_never_sees(language):
    sections = read_sections(EXAMPLES / language)
    for name in ("order", "state", "ask", "open"):
        assert set(sections[name].frames_of("dev")).isdisjoint(sections[name].frames_of("train"))


def test_acted_lines_keep_their_audio_and_actor_and_are_dialogs_of_their_own(tmp_path):
    source = tmp_path / "data" / "acted-english"
    source.mkdir(parents=True)
    (source / "joe.opus").touch()
    row = {"dialog": "joe", "label": "statement", "audio": "joe.opus", "actor": "a"}
    rows = [json.dumps(row | {"text": text}) for text in ("Okay, thanks.", "It is late.")]
    (source / "train.jsonl.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    path = tmp_path / "out" / "kiosk-en" / "acted.train.jsonl"
    path.parent.mkdir(parents=True)
    written = dict(corpora(tmp_path / "data", tmp_path / "out", 0))["kiosk-en/acted.train.jsonl"]
    path.write_text("\n".join(map(json.dumps, written)))

    first, second = read_corpus(path)
    assert (first.label, second.label) == ("thanks", "statement")
    assert first.dialog != second.dialog
    assert (source / "joe.opus").samefile(first.audio)
    assert read_field(path, "actor") == ["a", "a"]


@pytest.mark.parametrize("language", ["en", "cs"])
def test_the_written_dialogs_have_every_label_in_two_splits_that_share_no_dialog(language):
    train, dev = (list(dialog_lines(DIALOGS / language, part, Random(0))) for part in ("train", "dev"))
    assert {line.dialog for line in train}.isdisjoint(line.dialog for line in dev)
    for lines in train, dev:
        assert {part for line in lines for part in line.label.split("|")} == set(LABELS)


def test_speakers_of_a_written_dialog_take_turns_and_several_codes_mean_any(tmp_path):
    (tmp_path / "a.txt").write_text("# about\nG ahoj | SO pojďme\nB hm\nW kam\n\nN ne\n", "utf-8")
    assert [
        (line.dialog, line.speaker, line.label) for line in dialog_lines(tmp_path, "train", Random(0))
    ] == [
        ("a-1", "a", "greeting"),
        ("a-1", "a", "statement|order"),
        ("a-1", "b", "backchannel"),
        ("a-1", "a", "other_question"),
        ("a-2", "a", "no"),
    ]


def test_a_written_act_without_its_code_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("G ahoj | kam\n", "utf-8")
    with pytest.raises(ValueError, match=r"a\.txt: not a code and words: 'kam'"):
        list(dialog_lines(tmp_path, "train", Random(0)))
