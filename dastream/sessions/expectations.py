"""The final acts that a session should give, kept as a corpus that people can edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from dastream.corpus.lines import Line
from dastream.events import Act
from dastream.words import normalise

EXPECTED_FILE = "expected.jsonl"


def as_lines(finals: Iterable[Act]) -> list[Line]:
    """The acts in the order spoken, dialog by dialog, without what varies from one replay to the next."""
    dialogs: dict[tuple[str, str], list[Act]] = {}
    for act in finals:
        dialogs.setdefault((act.site, act.dialog), []).append(act)
    lines = []
    numbers: Counter[str] = Counter()
    for (site, _), acts in dialogs.items():
        numbers[site] += 1
        if all(act.start is not None for act in acts):  # models differ in how soon they commit
            acts.sort(key=lambda act: act.start or 0.0)
        lines += [Line(act.text, f"{site}-{numbers[site]}", act.speaker, act.label) for act in acts]
    return lines


def differences(expected: Sequence[Line], found: Sequence[Line]) -> Iterator[str]:
    """A few lines for each place where they differ. An expected act may lack its label or speaker."""
    matcher = SequenceMatcher(
        None, [_words(line) for line in expected], [_words(line) for line in found], False
    )
    for change, first, last, found_first, found_last in matcher.get_opcodes():
        if change != "equal":
            yield from _place(first, expected[first:last], found[found_first:found_last])
            continue
        for index, got in enumerate(found[found_first:found_last], first):
            wanted = expected[index]
            if not (_accepts(wanted.label, got.label) and _accepts(wanted.speaker, got.speaker)):
                yield from _place(index, [wanted], [got])


def _accepts(wanted: str | None, got: str | None) -> bool:
    return (wanted or "").strip().casefold() in ("", (got or "").casefold())


def _words(line: Line) -> tuple[str, ...]:
    return tuple(filter(None, map(normalise, line.text.split())))


def _place(index: int, expected: Sequence[Line], found: Sequence[Line]) -> Iterator[str]:
    yield f"act {index + 1}:"
    for side, lines in (("expected", expected), ("found", found)):
        if not lines:
            yield f"  {side:9} nothing"
        for line in lines:
            yield f"  {side:9} {line.speaker or 'anyone'}  {line.label or 'any label'}  {line.text}"
