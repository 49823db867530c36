"""`dastream train`: train a model from a recipe."""

import argparse
import tempfile
from pathlib import Path

from dastream.errors import DastreamError
from dastream.evaluation.tables import print_tables
from dastream.storage import replacing
from dastream.terminal import printable
from dastream.training.card import card, figures, unseen_labels
from dastream.training.pipeline import train
from dastream.training.recipe import load_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, help="a TOML recipe")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="the model file, by default NAME.npz in this folder; its card goes beside it, ending in .md",
    )


def run(args: argparse.Namespace) -> None:
    recipe, corpora = load_recipe(args.recipe)
    out = args.out or Path()
    out = out / f"{recipe.name}.npz" if out.is_dir() else out
    if out.suffix != ".npz":
        raise DastreamError(f"--out must be an existing folder or end in .npz, not {str(out)!r}")
    out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out.parent).close()  # a folder that cannot be written fails before the work
    try:
        trained = train(recipe, corpora)
    except ModuleNotFoundError as error:
        raise DastreamError(
            f"this recipe needs {error.name}: pip install '.[encoder]' in dastream's folder"
        ) from error
    with replacing(out.with_suffix(".md")) as file:
        file.write(card(recipe, args.recipe, corpora, trained).encode())
        trained.model.save(out)
    print_tables(figures(trained))
    if unseen := unseen_labels(recipe, corpora):
        print(printable(f"No training act has the label {', '.join(unseen)}."))
    kind = f"a words-only model ({trained.no_prosody})" if trained.no_prosody else "a model with prosody"
    print(printable(f"Wrote {kind} to {out}, and its card to {out.with_suffix('.md')}."))
