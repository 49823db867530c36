import pytest
from praatio import textgrid

from dastream.corpus.lines import Line
from dastream.corpus.textgrid import read_textgrid
from dastream.errors import DastreamError
from dastream.words import Word

WORDS = [(0, 1, "ano"), (1, 2, "do"), (2, 3, "Plzně"), (5, 6, "hm")]
ACTS = [(0, 1.1, "yes"), (1.1, 3, "statement")]


def read(folder, tiers, form="long_textgrid", encoding="utf-8", **names):
    grid, path = textgrid.Textgrid(), folder / "call.TextGrid"
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 9))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    return read_textgrid(path, names)


@pytest.mark.parametrize(("form", "encoding"), [("long_textgrid", "utf-16"), ("short_textgrid", "utf-8-sig")])
@pytest.mark.parametrize(
    "names", [("A - words", "A - acts"), ("Words@A", "dialog act@A"), ("A_word", "labels")]
)
def test_words_are_gathered_under_their_labels(tmp_path, names, form, encoding):
    tiers = {names[0]: WORDS, names[1]: ACTS, "phones": [(0, 1, "a")]}
    assert read(tmp_path, tiers, form, encoding) == [
        Line("ano", "call", "A", "yes", 0, 1, [Word("ano", 0, 1)]),
        Line("do Plzně", "call", "A", "statement", 1, 3, [Word("do", 1, 2), Word("Plzně", 2, 3)]),
        Line("hm", "call", "A", None, 5, 6, [Word("hm", 5, 6)]),
    ]


def test_speakers_tiers_are_merged_in_time_and_get_the_recording(tmp_path):
    (audio := tmp_path / "call.wav").touch()
    tiers = {"A": [(0, 1, "hello"), (4, 5, "bye")], "B": [(2, 3, "hi there")], "B druh": [(2, 3, "greeting")]}
    lines = read(tmp_path, tiers, label="druh")
    assert [(line.speaker, line.text, line.label) for line in lines] == [
        ("A", "hello", None),
        ("B", "hi there", "greeting"),
        ("A", "bye", None),
    ]
    assert {line.audio for line in lines} == {str(audio)}


def test_a_label_that_would_be_lost_is_an_error(tmp_path):
    with pytest.raises(DastreamError, match="'yes' at 0 s has no text of its own"):
        read(tmp_path, {"text": [(0, 3, "ano do Plzně")], "acts": ACTS})


def test_another_kind_of_file_is_refused(tmp_path):
    (path := tmp_path / "call.TextGrid").write_text("text,label\n")
    with pytest.raises(DastreamError, match="not a TextGrid"):
        read_textgrid(path, {})
