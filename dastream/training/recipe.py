"""A training recipe: the TOML file that says what to learn from, and how."""

import glob
import os
import tomllib
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, field

from dastream.corpus.labels import OTHERS, PARTIAL, read_mapped, unknown_label
from dastream.corpus.lines import Line
from dastream.corpus.reader import read_corpus
from dastream.errors import DastreamError
from dastream.training.neural.settings import EncoderSettings

MAX_LABELS = 200
FEATURES = ("words", "affixes", "timing", "context")


class _Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Source(_Table, frozen=True, kw_only=True):
    """One `[[corpus]]` table."""

    path: str
    """Relative to the recipe; may hold wildcards."""
    labels: dict[str, str] = {}
    """From the corpus's labels to the model's."""
    use: tuple[Literal["words", "prosody", "calibration"], ...] = ("words", "prosody")
    share: Annotated[float, Meta(gt=0, le=100)] = 1.0
    """How often the words model sees each dialog; a fraction is a chance."""
    auxiliary: bool = False
    """It keeps labels of its own, and trains only an encoder."""
    credit: str = ""
    terms: str = ""


class Crf(_Table, frozen=True, kw_only=True):
    """The `[crf]` table."""

    variance: Annotated[float, Meta(gt=0, le=1e6)] = 2.0
    """σ² of the Gaussian prior on the weights."""
    iterations: Annotated[int, Meta(ge=1, le=100_000)] = 100
    boundaries: Literal["found", "given"] = "found"
    """A model trained with `given` cannot find acts."""
    dropout: Annotated[float, Meta(ge=0, le=1)] = 0.2
    """The share of turns that lose their timing, and that lose their context, as live input may."""


class Recipe(_Table, frozen=True, kw_only=True):
    """A whole recipe."""

    name: Annotated[str, Meta(pattern=r"^\w[\w.-]*$", max_length=100)]
    corpus: Annotated[list[Source], Meta(min_length=1)]
    labels: tuple[str, ...] = ()
    """By default, all that the corpora have."""
    questions: tuple[str, ...] | None = None
    """By default, the labels with "question" in their name."""
    features: tuple[str, ...] = FEATURES
    wait: Annotated[float, Meta(gt=0, le=1e6)] = 0.5
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    folds: Annotated[int, Meta(ge=2, le=100)] = 5
    calibrate_found: bool = False
    """Give found acts a calibration of their own, for talk whose boundaries are hard to find."""
    crf: Crf = field(default_factory=Crf)
    encoder: EncoderSettings | None = None
    """Settings of the neural trainer, which then takes the place of CRFsuite."""
    description: str = ""
    notes: str = ""
    """Markdown that ends the model card."""


class Corpus(NamedTuple):
    """One file's lines, with the model's labels."""

    source: Source
    path: Path
    lines: list[Line]


def load_recipe(path: Path) -> tuple[Recipe, list[Corpus]]:
    """A recipe, with its labels and questions filled in, and its corpora."""
    try:
        recipe = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Recipe)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise DastreamError(f"{path} is not a valid recipe: {error}") from error
    if unknown := set(recipe.features) - set(FEATURES):
        raise DastreamError(f"{path}: unknown features {sorted(unknown)}; choose from {', '.join(FEATURES)}")
    if not any("words" in source.use for source in recipe.corpus):
        raise DastreamError(f'{path}: no corpus has "words" in its `use`')
    if recipe.encoder is None and any(source.auxiliary for source in recipe.corpus):
        raise DastreamError(f"{path}: an auxiliary corpus needs an [encoder] table")
    files = [(source, file) for source in recipe.corpus for file in _files(source, path)]
    partial = recipe.encoder is not None
    labels = tuple(dict.fromkeys(recipe.labels)) or _labels_in(
        [f for f in files if not f[0].auxiliary], partial
    )
    if not 2 <= len(labels) <= MAX_LABELS:
        raise DastreamError(f"{path}: a model needs 2 to {MAX_LABELS} labels, but there are {len(labels)}")
    questions = recipe.questions
    if questions is None:
        questions = tuple(
            sorted((name for name in labels if "question" in name), key=lambda q: "yes" not in q)
        )
    encoder = recipe.encoder or EncoderSettings()
    mentions = {"questions": questions, "asides": encoder.asides, "label_bias": encoder.label_bias}
    for key, named in mentions.items():
        for label in named:
            if label not in labels:
                raise DastreamError(f"{path}, in `{key}`: {unknown_label(label, labels)}")
    known = _WithPartials(labels) if partial else labels
    corpora = [
        Corpus(source, file, read_corpus(file, audio=False))
        if source.auxiliary
        else Corpus(source, file, read_mapped(file, known, source.labels, audio="prosody" in source.use))
        for source, file in files
    ]
    return msgspec.structs.replace(recipe, labels=labels, questions=questions), corpora


class _WithPartials(tuple[str, ...]):
    """Labels that also contain each partial label made of them."""

    def __contains__(self, label: object) -> bool:
        return set(str(label).split(PARTIAL)) <= set(self)


def _files(source: Source, recipe: Path) -> list[Path]:
    folder, pattern = recipe.parent, os.path.expanduser(source.path)  # noqa: PTH111
    if (folder / pattern).is_file():
        return [folder / pattern]
    if names := sorted(glob.glob(pattern, root_dir=folder)):  # noqa: PTH207 - Path.glob refuses absolute patterns
        return [folder / name for name in names]
    raise DastreamError(f"{recipe}: no corpus at {str(folder / pattern)!r}; paths are relative to the recipe")


def _labels_in(files: list[tuple[Source, Path]], partial: bool) -> tuple[str, ...]:
    found = set()
    for source, file in files:
        own = {line.label for line in read_corpus(file, audio=False) if line.label}
        found |= {source.labels.get(label, source.labels.get(OTHERS, label)) for label in own}
    if partial:
        found = {part for label in found for part in label.split(PARTIAL)}
    labels = tuple(sorted(found - {""}))
    for first, second in combinations(labels[:MAX_LABELS], 2):
        if first.casefold() == second.casefold():
            raise DastreamError(
                f"the corpora have both {first!r} and {second!r}: map one to the other, or set `labels`"
            )
    return labels
