"""A run made from a sound file and its timed words, as if a streaming recogniser had heard it."""

import heapq
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import msgspec

from dastream.audio.files import read_audio
from dastream.corpus.reader import numbered_text, read_corpus
from dastream.errors import DastreamError
from dastream.inputs import SAMPLE_RATE, Audio, Transcript
from dastream.sessions.layout import Header
from dastream.sessions.reader import Run, Step
from dastream.topics import check_name
from dastream.words import Word

PAUSE_SECONDS = 0.5
"""A pause this long ends an utterance, whose final arrives then."""
BLOCK_SAMPLES = SAMPLE_RATE // 10
MAX_UTTERANCE_WORDS = 100

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e7)]


class _Row(msgspec.Struct):
    word: str
    start: _Seconds
    end: _Seconds
    speaker: str | int | None = None

    def spoken(self) -> tuple[str, Word]:
        if self.end < self.start:
            raise ValueError("the word ends before it starts")
        speaker = "" if self.speaker is None else str(self.speaker).strip()
        return speaker or "visitor", Word(self.word.strip(), self.start, self.end)


def read_timed_words(path: Path) -> list[tuple[str, Word]]:
    """Speakers and words, from a corpus or from objects with `word`, `start`, `end` and `speaker`."""
    lines = list(numbered_text(path))
    words: list[tuple[str, Word]] = []
    place = ""
    try:
        rows = [(f", line {number}", text) for number, text in lines]
        if lines and lines[0][1].startswith("["):
            array = msgspec.json.decode("\n".join(text for _, text in lines), type=list[msgspec.Raw])
            rows = [(f", word {number}", bytes(raw).decode()) for number, raw in enumerate(array, 1)]
        for row in rows:
            place, text = row
            fields = {
                key.lower(): value for key, value in msgspec.json.decode(text, type=dict[str, Any]).items()
            }
            if not words and "text" in fields and "word" not in fields:
                return _corpus_words(path)
            words.append(msgspec.convert(fields, _Row, strict=False).spoken())
    except (ValueError, RecursionError) as error:
        example = '{"word": "yes", "start": 1.2, "end": 1.5}'
        raise DastreamError(f"{path}{place}: expected words like {example} ({error})") from error
    return words


def _corpus_words(path: Path) -> list[tuple[str, Word]]:
    lines = read_corpus(path, audio=False)
    words = [(line.speaker or "visitor", word) for line in lines for word in line.spoken_words()]
    if len({line.dialog for line in lines}) > 1 or any(None in (w.start, w.end) for _, w in words):
        raise DastreamError(f"{path} must hold one dialog, with times on every line")
    return words


def transcripts(words: list[tuple[str, Word]], site: str) -> list[tuple[float, Transcript]]:
    """A partial at the end of each word and a final after each pause, with their times, in order."""
    timed = []
    for speaker, own in groupby(sorted(words, key=lambda pair: (pair[0], pair[1].start)), itemgetter(0)):
        heard: list[Word] = []
        now = 0.0
        stream = [word for _, word in own]
        for word, following in zip(stream, [*stream[1:], None], strict=True):
            heard = [*heard, word]
            now = max(now, word.end or 0.0)
            text = " ".join(each.text for each in heard)
            timed.append((now, Transcript(text, False, heard, site=site, speaker=speaker)))
            paused = following is None or (following.start or 0.0) - now >= PAUSE_SECONDS
            if paused or len(heard) == MAX_UTTERANCE_WORDS:
                final = Transcript(text, True, heard, end_of_utterance=paused, site=site, speaker=speaker)
                timed.append((now + PAUSE_SECONDS * paused, final))
                heard = []
    return sorted(timed, key=itemgetter(0))


def run_from_files(audio: Path, words: Path, site: str = "kiosk") -> Run:
    """The file's channels are mixed into one, which serves every speaker. Word times count from its start."""
    samples = read_audio(audio)
    timed = transcripts(read_timed_words(words), site)
    for _, transcript in timed:
        check_name("speaker", transcript.speaker)
    seconds = len(samples) / SAMPLE_RATE
    if not timed:
        raise DastreamError(f"{words} holds no words")
    if timed[-1][0] > seconds + 10:
        raise DastreamError(
            f"the words in {words} run to {timed[-1][0]:.0f} s, but {audio} lasts {seconds:.0f} s: "
            "give times in seconds from its start"
        )

    def blocks() -> Iterator[Step]:
        for start in range(0, len(samples), BLOCK_SAMPLES):
            block = samples[start : start + BLOCK_SAMPLES]
            yield (start + len(block)) / SAMPLE_RATE, Audio(block.tobytes(), site=site)

    def steps() -> Iterator[Step]:
        yield from heapq.merge(blocks(), timed, key=itemgetter(0))
        yield max(seconds, timed[-1][0]), None

    return Run(Header(epoch=audio.stat().st_mtime), steps)
