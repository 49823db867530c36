"""The model card: what a model learned from, under which terms, and how well."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dastream.evaluation.measures import score
from dastream.evaluation.report import class_table, summary
from dastream.evaluation.tables import Table
from dastream.training.pipeline import Trained
from dastream.training.recipe import Corpus, Recipe


def figures(trained: Trained) -> list[Table]:
    """The held-out figures, if any acts could be held out."""
    if not trained.held_out:
        return []
    scores = score(trained.held_out)
    rows = [
        [name, value] for name, value in summary(scores).items() if not name.startswith(("Bound", "Label"))
    ]
    title = f"{scores.acts:,} held-out acts, from the words alone, boundaries given"
    return [Table(title, ["Measure (95% interval)", trained.model.name], rows), class_table(scores)]


def card(recipe: Recipe, path: Path, corpora: Sequence[Corpus], trained: Trained) -> str:
    """The card of the model that the recipe at `path` gave, as Markdown."""
    model = trained.model
    found = ""
    if model.found:
        found = f"; for found acts {model.found.temperature:g}, with a doubt of {model.found.doubt:g}"
    facts = [
        ["Labels", ", ".join(model.labels)],
        [
            "Words",
            ("an encoder and " if model.encoder else "")
            + f"a CRF with features of {', '.join(model.groups)}",
        ],
        [
            "Prosody",
            f"none: {trained.no_prosody}" if trained.no_prosody else "trained on out-of-fold posteriors",
        ],
        ["Wait", f"{model.wait:g} s"],
        ["Temperature", f"{model.temperature:g}{found}"],
        ["Recipe", f"{path.name}, seed {recipe.seed}"],
        ["Checksum", model.checksum],
    ]
    sources = [
        [
            "/".join(corpus.path.parts[-2:]),
            f"{sum(line.label is not None for line in corpus.lines):,}",
            ", ".join(use for use in corpus.source.use if use != "prosody" or _has_audio(corpus)),
            corpus.source.credit or "not stated",
            corpus.source.terms or "not stated",
        ]
        for corpus in corpora
    ]
    parts = [
        f"# {model.name}",
        recipe.description,
        Table("", ["", ""], facts).markdown(),
        "## Data",
        Table("", ["Corpus", "Labelled acts", "Used for", "Credit", "Terms"], sources).markdown(),
    ]
    if unseen := unseen_labels(recipe, corpora):
        parts.append(
            f"No training act has these labels, so the model will hardly give them: {', '.join(unseen)}."
        )
    if tables := figures(trained):
        parts += ["## Held-out figures", f"{tables[0].title}. The temperature was fitted to the same acts."]
        parts += [table.markdown() for table in tables]
    return "\n\n".join(part.strip() for part in [*parts, recipe.notes] if part.strip()) + "\n"


def unseen_labels(recipe: Recipe, corpora: Sequence[Corpus]) -> list[str]:
    """The labels that the words model has no example of."""
    seen = Counter(line.label for corpus in corpora if "words" in corpus.source.use for line in corpus.lines)
    return [label for label in recipe.labels if not seen[label]]


def _has_audio(corpus: Corpus) -> bool:
    return any(line.audio for line in corpus.lines)
