"""What people call the corpus's fields, in a column's header or a tier's name."""

import re
from collections.abc import Mapping

NAMES = {
    "text": "utterance sentence transcript transcription ortho orthography phrase",
    "label": "act da dialogact dialogueact speechact class category tag intent",
    "dialog": "dialogue conversation session meeting call",
    "speaker": "spk participant role who",
    "start": "starttime begin begintime onset tmin",
    "end": "endtime stop offset tmax",
    "audio": "audiofile audiopath wav recording",
    "words": "word",
}
_FIELD_OF = {
    name + ending: field
    for field, others in NAMES.items()
    for name in (field, *others.split())
    for ending in ("", "s", *(("id", "name") if field in ("dialog", "speaker") else ()))
}


def simplified(name: str) -> str:
    """The name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def field_named(name: str, chosen: Mapping[str, str]) -> str | None:
    """The field that a name stands for. A name in `chosen` replaces all the usual ones of its field."""
    plain = simplified(name)
    for field, own in chosen.items():
        if plain == simplified(own):
            return field
    return None if (usual := _FIELD_OF.get(plain)) in chosen else usual
