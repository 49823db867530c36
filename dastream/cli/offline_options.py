"""Options that the commands which tag a file share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from dastream.corpus.lines import Line
from dastream.errors import DastreamError
from dastream.tagging.model import DEFAULT_MODEL, Model
from dastream.tagging.profile import Profile


def add_tagging_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose the model, the profiles, and what the tagger is told."""
    add = parser.add_argument
    add("--model", default=DEFAULT_MODEL, metavar="M", help="a shipped model's name or a model file")
    add("--profiles", type=Path, metavar="DIR", help="tag each speaker with their profile from this folder")
    add("--site", metavar="NAME", help="whose profile serves the other speakers, if the folder has several")
    add("--given-segments", action="store_true", help="take each line as one act instead of finding the acts")
    add("--no-prosody", action="store_true", help="ignore the audio")


def load_model(source: str, args: argparse.Namespace) -> Model:
    """A model that can do what those options ask."""
    model = Model.load(source)
    if not (args.given_segments or model.finds_acts):
        raise DastreamError(f"{source} was trained with its boundaries given, so it needs --given-segments")
    return model


def profiles_from(args: argparse.Namespace, model: Model, lines: Sequence[Line]) -> dict[str, Profile] | None:
    """The profile of each speaker of these lines, if the options name a folder."""
    if not args.profiles:
        return None
    from dastream.adaptation.folder import speakers_profiles

    return speakers_profiles(args.profiles, model, {line.speaker for line in lines}, args.site)
