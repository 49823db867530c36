import numpy as np
import pytest
import soundfile

from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.corpus.spreadsheet import read_spreadsheet
from dastream.errors import DastreamError
from tests.support.labelled import dastream

CLEAN = 'dialog,speaker,text,label,start,end\nd,A,"yes, to Plzeň",yes,1.5,2\nd,B,when,ask,61.25,1234.5\n'
LINES = [Line("yes, to Plzeň", "d", "A", "yes", 1.5, 2.0), Line("when", "d", "B", "ask", 61.25, 1234.5)]


def read(folder, content, encoding="utf-8", **names):
    (path := folder / "acts.csv").write_bytes(content.encode(encoding))
    return read_spreadsheet(path, names)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Labelled calls,,\nText,\n\n" + CLEAN.replace("\nd,B", "\n,,,\n\nd,B"),
        CLEAN.replace("\nd,B", "\ndialog,speaker,text,label,start,end\nd,B"),
        "sep=;\nDialog;Speaker;Text;Label;Start;End\n"
        "d;A;yes, to Plzeň;yes;1,5;2\nd;B;when;ask;61,250;1.234,5\n",
        "Call\tWho\tUtterance\tAct\tStart (ms)\tEnd (ms)\n"
        "d\tA\tyes, to Plzeň\tyes\t1500\t2000\nd\tB\twhen\task\t61250\t1234500",
        'note, end, start, label, text, speaker, dialog_id,\nx, 0:02, 0:01.5, yes, "yes,\n to Plzeň", A, d,\n'
        ", 0:20:34.5, 1:01.25, ask, when , B, d,\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_lines(tmp_path, content):
    assert read(tmp_path, content) == LINES


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("dialog,speaker,text", "dialog,speaker,said", "--field text=HEADER"),
        ("label", "Text", "line 1: .*could each be the text"),
        (",end", ",length", "line 1: .*--field end="),
        ('"yes, to Plzeň"', "yes, to Plzeň", "line 2: more cells"),
        ('Plzeň"', "Plzeň", "line 2: .*quotation marks"),
        ("61.25,1234.5", '"61,25","1,234"', "line 3: .*decimals or thousands"),
        ("d,B", "d,a", "line 3: the speaker 'a' is spelled 'A'"),
        ("61.25", "soon", "line 3: 'soon' is not a time"),
        ("1234.5", "3", "line 3: times run backwards"),
        ("d,B", ",B", "line 3: the dialog is empty"),
        ("ask", "Yes", "line 3: the label 'Yes' is spelled 'yes'"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(tmp_path, old, new, problem):
    with pytest.raises(DastreamError, match=problem):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("row", "times"),
    [("2,5;1.240", (2.5, 1240)), ("2.5;1,240", (2.5, 1240)), ("1;1,240", (1, 1.24)), ("1;1 240", (1, 1240))],
)
def test_the_other_times_tell_a_decimal_mark_from_a_thousands_one(tmp_path, row, times):
    (line,) = read(tmp_path, f"text;start;end\nhi;{row}")
    assert (line.start, line.end) == times


def test_rows_that_nothing_ties_together_are_dialogs_of_their_own(tmp_path):
    lines = read(tmp_path, "věta;druh\nano;yes\nne;\n", text="Věta", label="druh")
    assert lines == [Line("ano", "acts-1", label="yes"), Line("ne", "acts-2")]


def test_a_clip_without_times_is_one_act(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(4000), 8000)
    (line,) = read(tmp_path, "text,audio\nhello,a.wav")
    assert (line.start, line.end, line.audio) == (0, 0.5, str(tmp_path / "a.wav"))
    with pytest.raises(DastreamError, match=r"line 2: the audio file .*b.wav' is missing"):
        read(tmp_path, "text,audio\nhello,b.wav")


def test_another_encoding_must_be_named_and_a_failure_keeps_the_old_corpus(tmp_path, capsys):
    source, out = tmp_path / "acts.csv", tmp_path / "acts.jsonl"
    source.write_bytes(CLEAN.encode("cp1250"))
    assert dastream("import", source, "--encoding", "cp1250", "--out", out) == 0
    assert dastream("import", source, "--out", out) == 1
    assert "--encoding" in capsys.readouterr().err
    assert read_corpus(out) == LINES


def test_the_dialogs_of_two_files_stay_apart(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(CLEAN, "utf-8")
    assert dastream("import", tmp_path, "--out", tmp_path / "all.jsonl.gz") == 0
    assert len({line.dialog for line in read_corpus(tmp_path / "all.jsonl.gz")}) == 2
