import dataclasses
import json
from xml.etree import ElementTree

import pytest

from dastream.corpus.lines import Line
from dastream.corpus.writer import write_corpus
from tests.support.labelled import dastream, sentences, small_model


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(lines, *options, model=None):
        (model or small_model()).save(tmp_path / "model.npz")
        write_corpus(tmp_path / "test.jsonl", lines)
        status = dastream("evaluate", tmp_path / "test.jsonl", "--model", tmp_path / "model.npz", *options)
        return capsys.readouterr()[status]

    return run


def test_two_systems_are_compared_on_the_same_acts(evaluate, tmp_path):
    labels = small_model().labels
    dataclasses.replace(small_model(), labels=(labels[1], labels[0], *labels[2:])).save(
        tmp_path / "swapped.npz"
    )
    printed = evaluate(
        sentences(["rome"]), "--given-segments", "--against", tmp_path / "swapped.npz", "--json"
    )
    report = json.loads(printed)
    assert (report["system"]["scores"]["der"], report["against"]["scores"]["der"]) == (0, 6 / 17)
    assert report["sign_test"] == {"better": 6, "worse": 0, "p": pytest.approx(2 / 64)}
    assert report["system"]["streaming"]["acts_with_partials"] == 17


def test_labels_stay_text_in_the_terminal_and_the_page_which_loads_nothing(evaluate, tmp_path):
    label = "<script>[/bold]\x1b[2J"
    model = dataclasses.replace(small_model(), name="<img>", labels=(label, *small_model().labels[1:]))
    printed = evaluate([Line("rome is fine", label=label)], "--html", tmp_path / "report.html", model=model)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert r"<script>[/bold]\x1b[2J" in printed
    assert "&lt;script&gt;" in page
    assert not any(mark in page for mark in ("<script", "<img", "src=", "href=", "url("))
    charts = [
        ElementTree.fromstring("<svg" + part.partition("</svg>")[0] + "</svg>")
        for part in page.split("<svg")[1:]
    ]
    assert [chart[0].text for chart in charts] == ["Calibration", "Partial labels"]


def test_a_corpus_that_cannot_be_scored_is_refused(evaluate):
    assert "no labelled acts" in evaluate([Line("hello")])
    assert "line 1: unknown label 'imp'" in evaluate([Line("show me linz", label="imp")])
    assert "DER %" in evaluate([Line("show me linz", label="imp")], "--map", "imp=order")
