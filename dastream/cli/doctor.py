"""`dastream doctor`: check the microphone, broker, recogniser and model."""

import argparse
import asyncio
import sys

from dastream.cli.options import add_broker_arguments, add_part_arguments, service_config_from
from dastream.errors import DastreamError
from dastream.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_arguments(parser)
    add_part_arguments(parser)
    parser.add_argument("--seconds", type=float, default=5.0, help="how long to listen (default: 5)")


def run(args: argparse.Namespace) -> int:
    from dastream.runtime.checkup import check

    if not 0 < args.seconds <= 600:
        raise DastreamError("--seconds must be above 0 and at most 600")
    config = service_config_from(args)
    print(f"Listening for {args.seconds:g} s: say a sentence.", file=sys.stderr)
    findings = asyncio.run(check(config, args.seconds))
    for verdict, part, detail in findings:
        print(f"{verdict:4}  {part:10}  {printable(detail)}")
    return int(any(finding.verdict == "FAIL" for finding in findings))
