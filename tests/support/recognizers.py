"""Timed words, written out as each recogniser would send them."""

import io
import json
import wave
from functools import partial

from dastream.words import Word


def wav(samples, rate=16_000, channels=1, extra=b""):
    """A Hermes audio frame. `extra` chunks come before the samples."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    body = buffer.getvalue()[8:36] + extra + buffer.getvalue()[36:]
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def _text(words):
    return " ".join(word.text for word in words)


def _from(zero, words):
    return [Word(word.text, round(word.start - zero, 3), round(word.end - zero, 3)) for word in words]


def _objects(words, lead="", **more):
    return [{"word": lead + word.text, "start": word.start, "end": word.end, **more} for word in words]


def own(words, final, index):
    return [{"text": _text(words), "final": final, "words": [[w.text, w.start, w.end] for w in words]}]


def untimed(words, final, index):
    return [{"text": _text(words), "final": final}]


def hermes(words, final, index, snips=False):
    tokens = [
        {
            "value": w.text,
            "confidence": 0.9,
            "rangeStart": 0,
            "rangeEnd": 1,
            "time": {"start": w.start, "end": w.end},
        }
        for w in _from(words[0].start - 0.3, words)
    ]
    message = {
        "text": _text(words),
        "likelihood": 0.9,
        "seconds": 0.2,
        "siteId": "hall",
        "sessionId": f"s{index}",
    }
    return [message | ({"tokens": tokens} if snips else {"asrTokens": [tokens], "lang": None})] * final


def vosk(words, final, index):
    key, result = ("text", "result") if final else ("partial", "partial_result")
    message = {result: _objects(_from(-3600, words), conf=1.0), key: _text(words)}
    return [json.dumps(message, indent=2), *[{"partial": ""}] * final]


def vosk_printed(words, final, index):
    return [str({"text": _text(words)})] * final


def whisper(words, final, index, hosted=False):
    words = _from(words[0].start - 0.2, words)
    text = _text(words).capitalize()
    segment = {"id": 0, "start": 0.0, "end": words[-1].end, "text": f" {text}", "no_speech_prob": 0.01}
    if hosted:
        return [
            {"text": text, "language": "english", "duration": words[-1].end, "words": _objects(words)}
        ] * final
    return [
        {"text": f" {text}", "language": "en", "segments": [segment | {"words": _objects(words, " ")}]}
    ] * final


def sherpa(words, final, index):
    zero = round(words[0].start - 0.5, 2)
    tokens, times = [], []
    for word in _from(zero, words):
        pieces = [word.text[at : at + 3].upper() for at in range(0, len(word.text), 3)]
        tokens += [f" {pieces[0]}", *pieces[1:]]
        times += [
            round(word.start + (word.end - word.start) * n / len(pieces), 2) for n in range(len(pieces))
        ]
    message = {"text": "".join(tokens), "tokens": tokens, "timestamps": times, "words": [], "segment": index}
    return [message | {"start_time": zero, "is_final": final, "is_eof": False}]


def sherpa_python(words, final, index):
    return [{"text": _text(words).upper(), "segment": index}, *[{"text": "", "segment": index + 1}] * final]


def deepgram(words, final, index):
    spelled = [
        word | {"punctuated_word": word["word"].title()} for word in _objects(_from(-7.5, words), speaker=0)
    ]
    channel = {"alternatives": [{"transcript": _text(words).title(), "confidence": 0.9, "words": spelled}]}
    results = {"type": "Results", "channel_index": [0, 1], "is_final": final, "speech_final": final}
    ended = {"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": spelled[-1]["end"]}
    return [results | {"channel": channel}, *[ended] * final]


def deepgram_turns(words, final, index):
    message = {"type": "TurnInfo", "request_id": "r", "turn_index": index, "transcript": _text(words)}
    return [
        message | {"event": "EndOfTurn" if final else "Update", "words": [{"word": w.text} for w in words]}
    ]


def wyoming(words, final, index):
    if final:
        return [{"type": "transcript", "data": {"text": _text(words)}}, {"type": "transcript-stop"}]
    chunk = {"type": "transcript-chunk", "data": {"text": f" {words[-1].text}"}}
    return [*[{"type": "transcript-start", "data": {}}] * (len(words) == 1), chunk]


TIMED = {
    "dastream": own,
    "rhasspy": hermes,
    "snips": partial(hermes, snips=True),
    "vosk": vosk,
    "whisper": whisper,
    "whisper-hosted": partial(whisper, hosted=True),
    "deepgram": deepgram,
}
UNTIMED = {
    "dastream-untimed": untimed,
    "vosk-printed": vosk_printed,
    "sherpa": sherpa,
    "sherpa-python": sherpa_python,
    "deepgram-turns": deepgram_turns,
    "wyoming": wyoming,
}
"""Formats without the times at which words end."""
WRITERS = TIMED | UNTIMED


def payloads(name, words, index=0):
    """One utterance's messages in a format: each with the count of words spoken by then, or None for all."""
    for count in [*range(1, len(words) + 1), None]:
        for message in WRITERS[name](words[:count], count is None, index):
            yield count, (message if isinstance(message, str) else json.dumps(message)).encode()


def utterances(path, pause=0.5):
    """The speaker and words of each utterance in a file of timed words."""
    found = []
    for row in map(json.loads, path.read_text().splitlines()):
        if not found or found[-1][0] != row["speaker"] or row["start"] - found[-1][1][-1].end >= pause:
            found.append((row["speaker"], []))
        found[-1][1].append(Word(row["word"], row["start"], row["end"]))
    return found
