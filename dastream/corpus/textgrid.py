"""Imports a Praat TextGrid, whose tiers are named like `A`, `A - words` and `A - acts`."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from praatio import textgrid
from praatio.utilities.constants import Interval
from praatio.utilities.errors import PraatioException

from dastream.corpus.fields import field_named
from dastream.corpus.lines import Line, line_of
from dastream.errors import DastreamError
from dastream.words import Word

_AUDIO = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".WAV")
_NOT_SPEAKERS = re.compile("phon|syll|comment|note|gloss|transl", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s\-_/:@.]+")

log = logging.getLogger(__name__)


def read_textgrid(path: Path, names: Mapping[str, str]) -> list[Line]:
    """The acts of one dialog, with the recording of the same name if there is one."""
    tiers = _tiers(path, names)
    audio = next(
        (str(file.absolute()) for suffix in _AUDIO if (file := path.with_suffix(suffix)).is_file()), None
    )
    lines = []
    for speaker, own in tiers.items():
        labels = own.get("label", tiers.get("", {}).get("label", []))
        for label, pieces in _acts(own.get("words") or own.get("text", []), labels, own.get("text", [])):
            line = line_of(
                [Word(piece.label, piece.start, piece.end) for piece in pieces], path.stem, speaker, label
            )
            line.words, line.audio = line.words if own.get("words") else None, audio
            lines.append(line)
    _check_labels_are_used(path, tiers)
    return sorted(lines, key=lambda line: line.start or 0)


def _acts(
    pieces: Sequence[Interval], labels: Sequence[Interval], texts: Sequence[Interval]
) -> Iterator[tuple[str | None, list[Interval]]]:
    """The words or texts under each label. The others go by their text's interval, without a label."""

    def act_of(piece: Interval) -> tuple[Interval | None, Interval | None]:
        label = _around(piece, labels)
        return label, None if label else _around(piece, texts)

    for (label, _), group in groupby(pieces, key=act_of):
        yield label.label if label else None, list(group)


def _around(inner: Interval, tier: Sequence[Interval]) -> Interval | None:
    """The tier's interval in which the middle of `inner` lies."""
    middle = (inner.start + inner.end) / 2
    at = bisect_right(tier, middle, key=lambda interval: interval.start) - 1
    return tier[at] if at >= 0 and middle <= tier[at].end else None


def _check_labels_are_used(path: Path, tiers: dict[str, dict[str, list[Interval]]]) -> None:
    for speaker, own in tiers.items():
        owners = [own] if speaker else tiers.values()
        pieces = (piece for owner in owners for piece in owner.get("words") or owner.get("text", []))
        used = {found.start for piece in pieces if (found := _around(piece, own.get("label", [])))}
        for label in own.get("label", []):
            if label.start not in used:
                raise DastreamError(
                    f"{path}: the label {label.label!r} at {label.start:g} s has no text of its own: "
                    "give each act an interval of text, or add a tier of words"
                )


def _tiers(path: Path, names: Mapping[str, str]) -> dict[str, dict[str, list[Interval]]]:
    """The intervals by speaker and field."""
    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="silence")
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = " ".join(str(error).split())[:200]
        raise DastreamError(f"{path} is not a TextGrid as Praat saves it as text: {problem}") from error
    named = [
        (
            _meaning(tier.name, names),
            tier.name,
            [i._replace(label=" ".join(i.label.split())) for i in tier.entries],
        )
        for tier in grid.tiers
        if isinstance(tier, textgrid.IntervalTier)
    ]
    speakers = {meaning[0] for meaning, *_ in named if meaning}
    has_text = any(meaning and meaning[1] != "label" for meaning, *_ in named)
    tiers: dict[str, dict[str, list[Interval]]] = {}
    for meaning, name, intervals in named:
        # A bare name is a speaker's text, unless other tiers are named as the text.
        if meaning is None and name not in speakers and (has_text or _NOT_SPEAKERS.search(name)):
            log.warning("%s: the tier %r is left out; to use it, name it with --field", path, name)
            continue
        speaker, field = meaning or (name, "text")
        if field in tiers.setdefault(speaker, {}):
            raise DastreamError(
                f"{path}: {name!r} is a second tier of {field}: choose with --field {field}=NAME"
            )
        tiers[speaker][field] = intervals
    return tiers


def _meaning(name: str, names: Mapping[str, str]) -> tuple[str, str] | None:
    """The speaker and the field that a tier's name gives, in either order."""
    cuts = [(name[: gap.start()], name[gap.end() :]) for gap in _SEPARATORS.finditer(name[:200])]
    for speaker, rest in [("", name), *cuts, *((after, before) for before, after in reversed(cuts))]:
        if (field := field_named(rest, names)) in ("text", "words", "label"):
            return speaker, field
    return None
