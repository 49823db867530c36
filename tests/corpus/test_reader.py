import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.corpus import reader
from dastream.corpus.labels import read_mapped
from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus, read_field
from dastream.corpus.writer import write_corpus
from dastream.errors import DastreamError
from dastream.words import Word


def corpus(folder, *rows):
    path = folder / "acts.jsonl"
    path.write_text("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows))
    return path


@given(
    st.lists(st.builds(Line, st.text(), st.text(), st.text(), st.sampled_from([None, "a"]))), st.booleans()
)
def test_what_is_written_is_read_back(tmp_path_factory, lines, zipped):
    path = tmp_path_factory.getbasetemp() / ("acts.jsonl" + ".gz" * zipped)
    write_corpus(path, lines)
    assert read_corpus(path) == lines


def test_audio_is_found_from_the_corpus_wherever_that_is_written(tmp_path):
    (tmp_path / "a.wav").touch()
    lines = read_corpus(corpus(tmp_path, {"text": "hi", "audio": "a.wav", "actor": "x"}))
    write_corpus(copy := tmp_path / "other" / "copy.jsonl", lines)
    assert read_field(copy, "audio") == ["../a.wav"]
    assert (tmp_path / "a.wav").samefile(read_corpus(copy)[0].audio)


def test_each_line_of_plain_text_is_a_dialog(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes("\ufeffDobrý den\r\n\r\n to Brno?\r\n".encode())
    assert read_corpus(path) == [Line("Dobrý den", "1"), Line("to Brno?", "3")]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "hi", "dialog": 7, "speaker": None, "label": 0, "start": "1.5", "end": 2},
        {"Text": "hi", "Dialog": "7", "Label": "0", "Start": 1.5, "End": 2},
        {"text": "hi", "dialog": "7", "Label": " 0 ", "start": 1.5, "end": 2},
    ],
)
def test_an_export_from_a_data_frame_gives_the_clean_line(tmp_path, row):
    assert read_corpus(corpus(tmp_path, row)) == [Line("hi", "7", "", "0", 1.5, 2.0)]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ('{"text": "cut', "one JSON object"),
        ('{"text": "a", "x": ' + "[" * 100_000, "one JSON object"),
        ({"label": "a"}, "missing required field `text`"),
        ({"text": "a", "start": "nan", "end": 9}, "not a number of seconds"),
        ({"text": "a", "start": 6, "end": 1e300}, "not a number of seconds"),
        ({"text": "a", "start": 9, "end": 8}, "backwards"),
        ({"text": "a", "start": 1, "end": 2}, "previous one at 5"),
        ({"text": "a", "words": [["a", 9, 8]]}, "backwards"),
        ({"text": "a b", "words": [["a", 9, 10], ["b", 7, 8]]}, "backwards"),
        ({"text": "a", "audio": "gone.wav"}, "gone.wav' is missing"),
        ({"text": "a", "label": "statment"}, "did you mean 'statement'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_reported_with_its_file_and_line(tmp_path, row, problem):
    path = corpus(tmp_path, {"text": "fine", "start": 5, "end": 6}, "", row)
    with pytest.raises(DastreamError, match=f"acts.jsonl, line 3: .*{problem}"):
        read_mapped(path, ["statement"], {})


def test_files_that_are_no_corpus_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE_CHARACTERS", 100)
    for name, content, problem in [
        ("cut.jsonl.gz", gzip.compress(b'{"text": "a"}\n' * 99)[:-9], "damaged"),
        ("wide.txt", "žena".encode("utf-16"), "save it as UTF-8"),
        ("acts.csv", b"text,label", "dastream import"),
        ("long.txt", b"a" * 101, "line 1: longer than 100"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(DastreamError, match=problem):
            read_corpus(tmp_path / name)


def test_a_label_map_renames_drops_and_catches_the_rest(tmp_path):
    path = corpus(tmp_path, *({"text": "a", "label": label} for label in ("q", "noise", "Tell", "zzz", None)))
    lines = read_mapped(path, ["ask", "tell", "other"], {"q": "ask", "noise": "", "*": "other"})
    assert [line.label for line in lines] == ["ask", None, "tell", "other", None]
    with pytest.raises(DastreamError, match=r"label map.*'aks'"):
        read_mapped(path, ["ask"], {"q": "aks"})


def test_a_bare_line_has_no_case_or_punctuation():
    line = bare(Line("To Brno ?", words=[Word("To", 0, 1), Word("Brno", 1, 2), Word("?", 2, 2)]))
    assert (line.text, line.words) == ("to brno", [Word("to", 0, 1), Word("brno", 1, 2)])


def test_real_alignments_with_their_small_overlaps_are_accepted(data):
    assert len(read_corpus(data / "switchboard-asr" / "dev.jsonl.gz")) == 3706
    assert len(read_corpus(data / "mrda" / "test.jsonl.gz")) == 16391
