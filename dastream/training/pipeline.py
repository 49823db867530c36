"""From a recipe to a model: the words model, its calibration, then prosody and fusion."""

import dataclasses
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dastream.corpus.lines import Line, bare
from dastream.errors import DastreamError
from dastream.evaluation.measures import Outcome
from dastream.tagging.model import Model
from dastream.terminal import progress_bar
from dastream.training.calibration import best_for_found, best_temperature, found_scores, log_odds, tempered
from dastream.training.neural.settings import Source
from dastream.training.recipe import Corpus, Recipe

ENOUGH_HELD_OUT = 2000
"""Acts. Once this many have been held out for calibration, the remaining folds are skipped."""

Place = tuple[int, int]
"""A corpus's index, and a line's index in it."""


class _Odds(NamedTuple):
    """One line's log odds, with boundaries given and with acts found."""

    given: np.ndarray
    found: np.ndarray | None
    """Only where calibration or prosody needs them."""


class Trained(NamedTuple):
    """A model, with what its card reports."""

    model: Model
    held_out: list[Outcome]
    """The words model's results on acts that it had not seen, with boundaries given."""
    no_prosody: str | None
    """Why the model has no prosody."""


def train(recipe: Recipe, corpora: Sequence[Corpus]) -> Trained:
    """Run a whole recipe. The same recipe and corpora give the same model."""
    corpora = [corpus._replace(lines=[bare(line) for line in corpus.lines]) for corpus in corpora]

    def places(use: str, wanted: Callable[[Line], object] = lambda line: True) -> list[Place]:
        return [
            (number, index)
            for number, corpus in enumerate(corpora)
            if use in corpus.source.use and not corpus.source.auxiliary
            for index, line in enumerate(corpus.lines)
            if line.label in recipe.labels and wanted(line)
        ]

    model = _train_words(recipe, corpora)
    spoken = places("prosody", lambda line: line.audio)
    odds = _unseen_odds(recipe, corpora, model, spoken, by_speaker=True)
    for_calibration = places("calibration") or places("words")
    held_out = {place: odds[place] for place in for_calibration if place in odds}
    if len(held_out) < min(len(for_calibration), ENOUGH_HELD_OUT):
        held_out = _unseen_odds(recipe, corpora, model, for_calibration, enough=ENOUGH_HELD_OUT)

    lines = [corpora[number].lines[index] for number, index in held_out]
    outcomes = []
    if lines:
        given = np.array([rows.given for rows in held_out.values()])
        right = np.array([recipe.labels.index(line.label or "") for line in lines])
        model = dataclasses.replace(model, temperature=best_temperature(given, right))
        if recipe.calibrate_found:
            found = np.array([rows.found for rows in held_out.values()])
            model = dataclasses.replace(model, found=best_for_found(found, right))
        for line, scores in zip(lines, tempered(given, model.temperature), strict=True):
            label = recipe.labels[scores.argmax()]
            outcomes.append(Outcome(line.label or "", label, float(scores.max()), dialog=line.dialog))
    if not odds:
        return Trained(model, outcomes, "no corpus has audio")
    try:
        return Trained(_with_prosody(recipe, corpora, model, odds), outcomes, None)
    except DastreamError as error:
        return Trained(model, outcomes, str(error))


def _train_words(recipe: Recipe, corpora: Sequence[Corpus]) -> Model:
    corpora = [corpus for corpus in corpora if "words" in corpus.source.use]
    if recipe.encoder is None:
        from dastream.training.crf import train_words

        return train_words(recipe, corpora)
    from dastream.training.neural.fit import fit_encoder

    sources = [Source(corpus.lines, corpus.source.share, corpus.source.auxiliary) for corpus in corpora]
    with progress_bar("Training the encoder") as show:
        model = fit_encoder(
            recipe.name, recipe.labels, sources, recipe.encoder, recipe.wait, recipe.seed, show
        )
    return dataclasses.replace(model, questions=recipe.questions or ())


def _with_prosody(recipe: Recipe, corpora: Sequence[Corpus], model: Model, odds: dict[Place, _Odds]) -> Model:
    from dastream.training.prosody import train_fusion

    places = sorted(odds)
    lines = [corpora[number].lines[index] for number, index in places]
    lines = [
        replace(line, dialog=f"{place[0]}/{line.dialog}") for place, line in zip(places, lines, strict=True)
    ]
    posteriors = found_scores(np.array([odds[place].found for place in places]), model)
    with progress_bar("Training prosody and fusion") as show:
        fusion = train_fusion(
            lines, posteriors, model.labels, recipe.seed, questions=model.questions, progress=show
        )
    return dataclasses.replace(model, fusion=fusion)


def _unseen_odds(
    recipe: Recipe,
    corpora: Sequence[Corpus],
    model: Model,
    places: Sequence[Place],
    by_speaker: bool = False,
    enough: float = np.inf,
) -> dict[Place, _Odds]:
    """The lines' log odds from `model` if it never saw them, or else from one trained without their fold."""
    unseen = [place for place in places if "words" not in corpora[place[0]].source.use]
    odds = _odds(corpora, model, unseen, recipe.calibrate_found)
    seen = [place for place in places if place not in odds]
    for fold in _folds(recipe, corpora, seen, by_speaker):
        if len(odds) >= enough:
            break
        hidden = set(fold)
        rest = [
            corpus._replace(
                lines=[line for index, line in enumerate(corpus.lines) if (number, index) not in hidden]
            )
            for number, corpus in enumerate(corpora)
        ]
        odds |= _odds(corpora, _train_words(recipe, rest), fold, recipe.calibrate_found)
    return odds


def _folds(
    recipe: Recipe, corpora: Sequence[Corpus], places: Sequence[Place], by_speaker: bool
) -> list[list[Place]]:
    """Folds of like size that keep speakers together if asked, or else dialogs, where there are enough."""
    lines = [corpora[number].lines[index] for number, index in places]
    choices: list[Sequence[object]] = [[line.speaker for line in lines]] if by_speaker else []
    choices.append([(place[0], line.dialog) for place, line in zip(places, lines, strict=True)])
    units = next(
        (c for c in choices if c and max(Counter(c).values()) <= 2 * len(c) / (recipe.folds + 1)), places
    )
    members: dict[object, list[Place]] = {}
    for unit, place in zip(units, places, strict=True):
        members.setdefault(unit, []).append(place)
    groups = random.Random(recipe.seed).sample(list(members.values()), len(members))
    folds: list[list[Place]] = [[] for _ in range(recipe.folds)]
    for group in sorted(groups, key=len, reverse=True):
        min(folds, key=len).extend(group)
    return [fold for fold in folds if 0 < len(fold) < len(places)]


def _odds(corpora: Sequence[Corpus], model: Model, places: Sequence[Place], find: bool) -> dict[Place, _Odds]:
    """The log odds of some lines, each tagged within its whole dialog. With audio, acts are always found."""
    wanted = set(places)
    dialogs = {(number, corpora[number].lines[index].dialog) for number, index in wanted}
    heard = {
        (number, index): replace(line, dialog=f"{number}/{line.dialog}")
        for number, corpus in enumerate(corpora)
        for index, line in enumerate(corpus.lines)
        if (number, line.dialog) in dialogs
    }
    lines = list(heard.values())
    given = log_odds(lines, model, given=True)
    found = log_odds(lines, model, given=False) if find or any(line.audio for line in lines) else None
    return {
        place: _Odds(given[row], None if found is None else found[row])
        for row, place in enumerate(heard)
        if place in wanted
    }
