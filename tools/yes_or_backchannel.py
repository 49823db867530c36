"""How well a kiosk model tells an answer from mere listening in MRDA, with and without context.

python -m tools.yes_or_backchannel DATA/mrda/test.jsonl.gz [--model M]
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus, read_field
from dastream.evaluation.tables import Table, percent
from dastream.offline import tag_lines
from dastream.tagging.model import DEFAULT_MODEL, Model

LONGEST = 2
"""Words. A longer agreement is a statement to the kiosk models."""


def answers(tag: str) -> bool | None:
    """True for an acceptance, False for a backchannel or an acknowledgement, and None for anything else."""
    parts = tag.split("^")
    return True if "aa" in parts else False if parts[0] == "b" or "bk" in parts else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    lines, model = read_corpus(args.corpus), Model.load(args.model)
    truth = {
        index: answer
        for index, tag in enumerate(read_field(args.corpus, "tag"))
        if (answer := answers(tag)) is not None and len(lines[index].spoken_words()) <= LONGEST
    }
    in_dialog = list(tag_lines(lines, model, given_segments=True))
    alone = [Line(lines[index].text, str(index), words=lines[index].words) for index in truth]
    reference, rows = np.array(list(truth.values())), []
    for name, acts in (
        ("With context", [in_dialog[index] for index in truth]),
        ("Each act alone", list(tag_lines(alone, model, given_segments=True))),
    ):
        lead = np.log([act.scores.get("yes", 5e-4) / act.scores.get("backchannel", 5e-4) for act in acts])
        errors, f1 = np.mean((lead > 0) != reference), f1_score(reference, lead > 0)
        rows.append([name, percent(errors), percent(f1), f"{roc_auc_score(reference, lead):.2f}"])
    title = f"{reference.sum():,} answers, {(~reference).sum():,} others"
    print(Table("", [title, "Errors %", "F1 of yes", "AUC"], rows).markdown())


if __name__ == "__main__":
    main()
