"""An evaluation's figures as tables and as one HTML page. As JSON, they are the `Report` itself."""

from html import escape

import msgspec

from dastream.evaluation.charts import line_chart, percent_axis
from dastream.evaluation.measures import Scores, SignTest
from dastream.evaluation.streaming import Streaming
from dastream.evaluation.tables import Table, percent

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2937; max-width: 68rem; margin: auto; padding: 1rem }
h1 { font-size: 1.4rem; overflow-wrap: anywhere }
section { overflow-x: auto; margin: 2rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap; padding-bottom: .4rem }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e5e7eb }
th { font-weight: 500 } th[scope=col] { color: #4b5563 } th:first-child { text-align: left; padding-left: 0 }
svg { width: 32rem; max-width: 100% }
"""


class System(msgspec.Struct):
    """A model, with whatever profiles and prosody it was given, and its figures."""

    name: str
    checksum: str
    scores: Scores
    streaming: Streaming | None = None


class Report(msgspec.Struct):
    """One system on one corpus, and perhaps a second system to compare it with."""

    corpus: str
    conditions: str
    system: System
    against: System | None = None
    sign_test: SignTest | None = None

    @property
    def systems(self) -> list[System]:
        """The one or two systems."""
        return [self.system, self.against] if self.against else [self.system]


def tables(report: Report) -> list[Table]:
    """The figures, the most important first."""
    names, scores = [system.name for system in report.systems], report.system.scores
    found = [
        Table(
            f"{report.corpus}: {scores.acts:,} acts, {report.conditions}",
            ["Measure (95% interval)", *names],
            _side_by_side([summary(system.scores) for system in report.systems]),
        )
    ]
    if test := report.sign_test:
        rows = [
            [f"Right only by {name}", f"{n:,}"]
            for name, n in zip(names, (test.better, test.worse), strict=True)
        ]
        found.append(Table("Sign test", ["", "acts"], [*rows, ["p, two-tailed", f"{test.p:.2g}"]]))
    if partials := [streaming_summary(system.streaming) for system in report.systems if system.streaming]:
        found.append(Table("Partial labels", ["Measure", *names], _side_by_side(partials)))
    return [*found, class_table(scores), _confusion_table(scores)]


def summary(scores: Scores) -> dict[str, str]:
    """The overall figures by name."""

    def ranged(name: str) -> str:
        low, high = scores.intervals[name]
        return f"{percent(getattr(scores, name))} ({percent(low)}–{percent(high)})"

    figures = {
        "DER %": ranged("der"),
        "Boundary error %": ranged("boundary_error"),
        "Label error %": ranged("label_error"),
        "Macro-F1 %": ranged("macro_f1"),
    }
    if scores.first_four_error is not None:
        figures["Errors on the first four labels %"] = percent(scores.first_four_error)
    return figures | {"Expected calibration error": f"{scores.calibration_error:.3f}"}


def streaming_summary(figures: Streaming) -> dict[str, str]:
    """The figures of the partial labels by name."""
    return {
        "Share of an act heard when its label is right for good %": percent(figures.heard_when_settled),
        "Right acts that are right when the speaker stops %": percent(figures.right_at_stop),
        "Right questions that are right when the speaker stops %": percent(figures.questions_right_at_stop),
        "Label flips per act with partials": "–"
        if figures.flips_per_act is None
        else f"{figures.flips_per_act:.2f}",
    }


def class_table(scores: Scores) -> Table:
    """Precision, recall, F1 and DER of each label."""
    rows = [
        [label, f"{c.acts:,}", *map(percent, (c.precision, c.recall, c.f1, c.der))]
        for label, c in scores.classes.items()
    ]
    return Table("Labels", ["Label", "acts", "precision %", "recall %", "F1 %", "DER %"], rows)


def page(report: Report) -> str:
    """An HTML page that loads nothing else."""
    fewest = min(10, report.system.scores.acts // 20)  # a bin of a few acts would show only chance
    reliability = {
        s.name: [(b.confidence, b.accuracy) for b in s.scores.calibration if b.acts >= fewest]
        for s in report.systems
    }
    right = percent_axis("Labels right")
    charts = [
        line_chart(
            "Calibration", percent_axis("Confidence"), right, reliability | {"ideal": [(0, 0), (1, 1)]}
        )
    ]
    if earliness := {s.name: s.streaming.accuracy for s in report.systems if s.streaming}:
        charts.append(line_chart("Partial labels", percent_axis("Share of the act heard"), right, earliness))
    first, *others = (table.html() for table in tables(report))
    sections = "\n".join(f"<section>{part}</section>" for part in [first, "\n".join(charts), *others])
    title = escape(f"{report.system.name} on {report.corpus}")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>\n{sections}\n</html>\n"
    )


def _side_by_side(columns: list[dict[str, str]]) -> list[list[str]]:
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def _confusion_table(scores: Scores) -> Table:
    labels = list(dict.fromkeys([*scores.confusion, *(p for row in scores.confusion.values() for p in row)]))
    rows = [
        [f"{number} {label}", *(str(scores.confusion.get(label, {}).get(other, "·")) for other in labels)]
        for number, label in enumerate(labels, 1)
    ]
    header = ["Reference", *(str(number) for number in range(1, len(labels) + 1))]
    return Table("Confusion: predicted labels across, by number", header, rows)
