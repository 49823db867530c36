"""Small models with random weights, which make every path of the tagger matter."""

import dataclasses
import itertools

import numpy as np

from dastream.tagging.conversation import Conversation
from dastream.tagging.cues import GROUPS
from dastream.tagging.model import Model
from dastream.tagging.weights import Weights

LABELS = ("ask", "tell", "nod")
VOCABULARY = ("a", "b", "c", "d")


def random_weights(seed, width=0):
    edges = ("<s>", *VOCABULARY, "</s>")
    names = ["0", "b last", "b inside", *(f"c {label}" for label in LABELS)]
    names += [f"t word {kind} {number}" for kind in ("pause", "lasts", "others") for number in range(9)]
    names += [f"{n} {' '.join(gram)}" for n in (1, 2, 3) for gram in itertools.product(edges, repeat=n)]
    weights = Weights.zeros(2 * len(LABELS), width, {name: index for index, name in enumerate(names)})
    rng = np.random.default_rng(seed)
    for array in (weights.sparse, weights.dense, weights.bias, weights.transitions):
        array[:] = rng.normal(0, 0.5, array.shape)
    return weights


def random_model(seed=0, **changes):
    return dataclasses.replace(Model("toy", LABELS, random_weights(seed), tuple(GROUPS)), **changes)


def conversation(model, **options):
    return Conversation(model, site="hall", dialog="d", wait=0.5, stamp=lambda: "now", **options)
