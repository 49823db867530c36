"""A tiny labelled language, a model of it, and the command line in this process."""

import itertools
from functools import cache
from pathlib import Path

from dastream.cli import main
from dastream.corpus.lines import Line
from dastream.training.crf import train_words
from dastream.training.recipe import Corpus, Crf, Recipe, Source

PLACES = ("brno", "prague", "vienna", "plzen", "linz", "graz")
FORMS = {
    "statement": ("i want to go to {}", "my sister lives in {}", "{} is fine"),
    "question": ("is it far to {}", "when do we reach {}", "does it stop in {}"),
    "order": ("print the ticket to {}", "show me {}", "cancel the trip to {}"),
}
LABELS = (*FORMS, "yes", "backchannel")


def sentences(places=PLACES, speaker=""):
    """A list of examples, sorted by label."""
    lines = [
        Line(form.format(place), speaker=speaker, label=label)
        for label, forms in FORMS.items()
        for form, place in itertools.product(forms, places)
    ]
    return lines + [
        Line(text, speaker=speaker, label=label)
        for text, label in [("yes", "yes"), ("okay", "backchannel")] * 4
    ]


@cache
def small_model(variance=2.0):
    source = Source(path="")
    recipe = Recipe(
        name="small", corpus=[source], labels=LABELS, questions=("question",), crf=Crf(variance=variance)
    )
    return train_words(recipe, [Corpus(source, Path(), sentences())])


def dastream(*argv):
    """The command's exit status."""
    return main([str(argument) for argument in argv])
