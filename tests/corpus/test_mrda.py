import pytest

from dastream.corpus.mrda import read_mrda, split_of
from dastream.corpus.reader import read_corpus, read_field
from dastream.errors import DastreamError
from tests.support.labelled import dastream


@pytest.fixture
def meeting(tmp_path):
    (tmp_path / "basic_da_map.txt").write_text("s^bk\tS\nqy\tQ\n")
    (tmp_path / "Bed003.trans").write_text("a,,o_k . | <uh> {is} it - @@ far ?\nb,DIGIT_TASK,DIGIT_TASK\n")
    (tmp_path / "Bed003.dadb").write_text(
        "1,5,a,X,1+2+o_k|2+2.5+<uh>|XXXX+XXXX+{is}|3+4+it|4+5+far,s^bk|qy,c1,me1,,\n6,9,b,D,,,c1,me1,,\n"
    )
    return tmp_path


def test_a_segment_is_split_at_its_bar_and_unaligned_words_fill_their_gap(meeting):
    assert dastream("import", meeting, "--out", meeting / "out") == 0
    first, second = read_corpus(meeting / "out" / "dev.jsonl.gz")
    assert (first.text, first.label, second.text, second.label) == (
        "okay",
        "statement",
        "is it far",
        "question",
    )
    assert (second.start, second.words[0].end, second.end) == (2, 3, 5)
    assert read_field(meeting / "out" / "dev.jsonl.gz", "tag") == ["s^bk", "qy"]


def test_an_unknown_tag_is_reported_with_its_line(meeting):
    (meeting / "basic_da_map.txt").write_text("qy\tQ\n")
    with pytest.raises(DastreamError, match=r"Bed003.dadb, line 1: unknown tag .*s\^bk"):
        read_mrda(meeting)


def test_the_original_archive_gives_the_prepared_acts(data):
    def acts(lines):
        return sorted((line.dialog, line.speaker, line.text, line.label) for line in lines)

    imported = read_mrda(data / "mrda" / "original.tar.xz")
    for split in ("train", "dev", "test"):
        prepared = read_corpus(data / "mrda" / f"{split}.jsonl.gz")
        assert acts(line for line in imported if split_of(line.dialog) == split) == acts(prepared)
