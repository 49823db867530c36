"""A JSON Schema for each message, made from its type. `python -m dastream.schemas DIR` writes them."""

import ast
import inspect
import json
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import msgspec

from dastream.events import Event
from dastream.health import Counts, Health, MicrophoneHealth
from dastream.inputs import Control
from dastream.runtime.status import CorrectionResult, Device, SiteStatus, WorkerStatus
from dastream.transcripts.formats.own import TranscriptMessage

PUBLISHED = (*get_args(Event), SiteStatus, WorkerStatus, CorrectionResult)
_PARTS = (TranscriptMessage, *get_args(Control), Health, MicrophoneHealth, Counts, Device)


def schemas() -> dict[str, dict[str, Any]]:
    """The schema of each published message by its `type`, and of `transcript` and `control` messages."""
    types = {str(kind.__struct_config__.tag): kind for kind in PUBLISHED}
    return {
        name: _schema(kind)
        for name, kind in (types | {"transcript": TranscriptMessage, "control": Control}).items()
    }


def _schema(kind: Any) -> dict[str, Any]:
    schema = msgspec.json.schema(kind)
    for part in (*PUBLISHED, *_PARTS):
        properties = schema["$defs"].get(part.__name__, {}).get("properties", {})
        if part in get_args(Control):
            properties.pop("site", None)  # the topic names it
        for name, text in _field_docs(part).items():
            if name in properties:
                properties[name]["description"] = text
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _field_docs(kind: type) -> dict[str, str]:
    """The docstring under each field, which only the source keeps."""
    docs = {}
    for base in kind.__mro__:
        if base.__module__.startswith("dastream"):
            (definition,) = ast.parse(inspect.getsource(base)).body
            assert isinstance(definition, ast.ClassDef)
            for field, below in pairwise(definition.body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    docs[ast.unparse(field.target)] = " ".join(ast.literal_eval(below.value).split())
    return docs


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, schema in schemas().items():
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")
