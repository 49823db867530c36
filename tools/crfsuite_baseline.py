"""The CRFsuite model that an encoder recipe's own corpora give: the baseline that the encoder must beat.

python -m tools.crfsuite_baseline configs/recipes/kiosk-en.toml build/baseline.npz
"""

import argparse
from pathlib import Path

from msgspec.structs import replace

from dastream.corpus.labels import PARTIAL
from dastream.corpus.lines import bare
from dastream.training.crf import train_words
from dastream.training.recipe import Crf, load_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    recipe, corpora = load_recipe(args.recipe)
    corpora = [corpus for corpus in corpora if "words" in corpus.source.use and not corpus.source.auxiliary]
    for corpus in corpora:  # CRFsuite needs one label an act, so a partial label becomes its first
        corpus.lines[:] = [
            replace(bare(line), label=line.label and line.label.split(PARTIAL)[0]) for line in corpus.lines
        ]
    train_words(replace(recipe, encoder=None, crf=Crf(iterations=60)), corpora).save(args.out)


if __name__ == "__main__":
    main()
