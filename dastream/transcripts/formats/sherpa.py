"""sherpa-onnx's online results: word pieces, each with the time at which it was decoded."""

import math
from itertools import pairwise
from typing import Any

import msgspec

from dastream.inputs import Transcript
from dastream.transcripts.formats.common import Memory, transcript
from dastream.words import Word

_LAST_PIECE = 0.3  # seconds that a word is taken to last after its last piece


class _Result(msgspec.Struct):
    text: str
    tokens: list[str] = []
    timestamps: list[float] = []
    segment: int | None = None
    start_time: float = 0.0
    is_final: bool | None = None
    is_eof: bool = False


def read(payload: dict[str, Any], memory: Memory) -> list[Transcript]:
    """The result, after the previous segment's final if the server never marks one."""
    result = msgspec.convert(payload, _Result)
    closed = []
    if memory.partial and result.segment != memory.segment:
        closed.append(msgspec.structs.replace(memory.partial, final=True))
    final = result.is_eof or (result.segment is None if result.is_final is None else result.is_final)
    said = transcript(result.text, _words(result), final=final)
    memory.segment, memory.partial = result.segment, None if final or not said.text else said
    return [*closed, said]


def _words(result: _Result) -> list[Word]:
    if len(result.tokens) != len(result.timestamps):
        return []
    words: list[tuple[list[str], float, float]] = []  # pieces, and the times of the first and the last
    for token, time in zip(result.tokens, result.timestamps, strict=True):
        time += result.start_time
        pieces, first = ([], time) if token.startswith((" ", "▁")) or not words else words.pop()[:2]
        pieces.append(token.lstrip(" ▁"))
        words.append((pieces, first, time))
    return [
        Word("".join(pieces), first, min(last + _LAST_PIECE, following), estimated=True)
        for (pieces, first, last), (_, following, _) in pairwise([*words, ([], math.inf, math.inf)])
    ]
