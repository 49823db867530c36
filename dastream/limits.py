"""The limits that each input must keep, wherever it comes from."""

from dastream.errors import BadMessage
from dastream.inputs import (
    Audio,
    ChooseProfile,
    Control,
    Correct,
    PromptEnded,
    PromptStarted,
    StartDialog,
    Transcript,
)
from dastream.settings import Settings
from dastream.topics import check_name

LONGEST_ID = 128
LONGEST_WORD = 500
"""Characters. Some scripts put no spaces between words."""
LONGEST_PROMPT = 600
"""Seconds."""


def check(item: Transcript | Audio | Control, settings: Settings) -> None:
    """Raise `BadMessage` if the input is past a limit."""
    site = check_name("site", item.site)
    try:
        match item:
            case Audio():
                check_name("speaker", item.speaker)
                if len(item.samples) % 2:
                    raise BadMessage("the audio has an odd number of bytes: send 16-bit samples")
            case Transcript():
                check_name("speaker", item.speaker)
                _check_ids(item.id)
                _check_text(item.text, settings.max_words)
                if item.words:
                    _check_text(" ".join([word.text or "." for word in item.words]), settings.max_words)
            case PromptStarted():
                _check_ids(item.id)
                _check_text(item.text, settings.max_words)
                if item.duration is not None and not 0 <= item.duration <= LONGEST_PROMPT:
                    raise BadMessage(f"a prompt's duration must be 0 to {LONGEST_PROMPT} seconds")
            case PromptEnded():
                _check_ids(item.id)
            case StartDialog():
                _check_ids(item.dialog)
            case ChooseProfile():
                check_name("speaker", item.speaker)
                if item.profile is not None:
                    check_name("profile", item.profile)
            case Correct():
                _check_ids(item.act, item.label)
    except BadMessage as error:
        error.site = site
        raise


def _check_ids(*ids: str | None) -> None:
    for id in ids:
        if id is not None and (len(id) > LONGEST_ID or not id.isprintable()):
            raise BadMessage(f"an id or a dialog's name may have up to {LONGEST_ID} printable characters")


def _check_text(text: str, max_words: int) -> None:
    if len(text) <= LONGEST_WORD and len(text) <= max_words:
        return
    words = text.split(maxsplit=max_words)
    if len(words) > max_words:
        raise BadMessage(f"the text has more than {max_words} words (max_words): send it in pieces")
    if max(map(len, words), default=0) > LONGEST_WORD:
        raise BadMessage(f"the text has a word of more than {LONGEST_WORD} characters")
