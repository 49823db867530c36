"""The `dastream` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from dastream import __version__
from dastream.errors import DastreamError

COMMANDS = {
    "demo": "play the bundled session through the live pipeline",
    "run": "tag live: microphone and transcripts in, dialog acts out",
    "watch": "show a running service's acts in the terminal",
    "recognize": "run a speech recogniser that publishes transcripts",
    "replay": "run a recorded session again",
    "tag": "tag a corpus or a text file",
    "import": "turn labelled data into a corpus",
    "train": "train a model from a recipe",
    "adapt": "fit profiles to speakers or a site",
    "evaluate": "score a model on a labelled corpus",
    "doctor": "check the microphone, broker, recogniser and model",
    "reservation": "run the example ticket dialog against a running service",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    # Our matrices are so small that more threads only spin. This must precede numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="dastream", description="Says what each speaker is doing, live.")
    parser.add_argument("--version", action="version", version=f"dastream {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:  # only the chosen command pays for its imports
            module = importlib.import_module(f"dastream.cli.{'import_' if name == 'import' else name}")
            module.add_arguments(command)
    args = parser.parse_args(argv)
    try:
        return module.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (DastreamError, OSError) as error:
        print(f"dastream: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
