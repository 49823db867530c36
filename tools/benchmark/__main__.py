"""Runs the measurements and prints them as a Markdown table."""

import argparse
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does; it must precede numpy's import

from tools.benchmark import audio, mqtt, tagging

PARTS = {
    "latency": mqtt.latency,
    "live": tagging.live,
    "offline": tagging.offline,
    "audio": audio.path,
    "replay": audio.replay,
    "fleet": mqtt.fleet,
    "start": mqtt.start,
    "felt": audio.felt,
}

parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of corpora")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
args = parser.parse_args()
print("| Work | dastream | Beside | Ratio | Target |\n| --- | --- | --- | --- | --- |")
for name in args.only:
    for row in PARTS[name](args.data):
        print(f"| {' | '.join(row)} |", flush=True)
