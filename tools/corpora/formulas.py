"""English set phrases that are acts of their own, and how they come off the two ends of a sentence."""

import re

from dastream.words import Word
from tools.corpora.acts import Act, plain

FILLER = "uh|um|er|erm|eh|ehm|uhm|em"
_YES = "yes|yeah|yep|yup|yea|yah|aye"
_OKAY = "okay|ok|alright|all right|all righty|alrighty|okey dokey|right|mm[- ]hmm|uh[- ]huh|mhm"
_PRAISE = "great|good|perfect|fine|excellent|awesome|wonderful|cool|nice|fantastic|lovely|super|brilliant"
_THANKS = (
    "(?:many |and )?(?:thanks(?: you)?|thank ?you|thank u|thx)"
    "(?: (?:so|very|much|a lot|a bunch|a ton|a million|again|kindly|anyway|though|all|everyone|sir))*"
)
_GOODBYE = (
    "(?:and )?(?:good ?|bye[ -])?bye(?: now| for now| then)?|good-bye|good night|take care|cheerio"
    "|have a (?:good|great|nice) one"
    "|see (?:you|ya)(?: later| soon| then| next time| around| tomorrow| next week)"
    r"|(?:and |please |(?:i )?hope you |you )?have (?:a|an|yourself a) (?:very |really )?\w+ "
    "(?:day|night|evening|afternoon|weekend|trip|flight|time|journey|stay|rest of (?:your|the) day)"
    "(?: ahead| then| too| now)?"
    "|(?:please )?enjoy (?:the rest of )?(?:your|the) (?:day|evening|weekend)|(?:i )?wish you a \\w+ day"
)
_REMARK = "(?:i'm |i am )?sorry|no (?:problem|worries)|(?:you're|you are) welcome|sounds (?:good|great)"
_MARKER = f"(?:(?:and|but|or) )*(?:and so )?(?:{FILLER})|well|so|now|anyway|anyways|actually|i mean|you know"

_KINDS = {
    "repeat": (
        "(?:(?:i'm |i am )?sorry )?(?:(?:i beg your )?pardon(?: me)?|come again|what was that(?: again)?"
        "|what did you (?:just )?say|what's that again|say what"
        "|(?:please |(?:can|could|would) you (?:please )?)?"
        "(?:say (?:that |it )?again|repeat (?:that|it)(?: again)?)(?: please)?"
        "|i (?:didn't|did not) (?:quite )?(?:catch|hear) (?:that|you))$|(?:i'm )?sorry what$"
    ),
    "goodbye": _GOODBYE,
    "thanks": f"{_THANKS}(?: for .*)?",
    "greeting": "(?:hello|hi|hey|hiya|howdy|good (?:morning|afternoon|evening))"
    "(?: there| everyone| everybody)?",
    "no": "(?:no|nope|nah)(?: (?:no|nope))*(?: thanks| thank you)?(?! for| very| so much| a lot)"
    "|(?:not really|absolutely not|of course not|definitely not|not at all)$",
    "yes": f"(?:{_YES})(?: (?:{_YES}))*(?: please)?",
    "sure": "sure(?: thing)?|of course|absolutely|certainly|definitely|exactly",
    "okay": f"(?P<same>{_OKAY})(?: (?P=same))*",
    "heard": "i see|got it|gotcha|understood|oh|ah|aha|ooh|wow",
    "hum": "mm|hmm|hm|mmm|huh",
    "floor": f"(?:{_MARKER})(?: (?:{FILLER}|well|so(?! that| far| much| many)))*|(?:and|but|or)(?: so)?$",
    "pause": "let's see(?: here)?|let me see",
    "praise": f"(?:very )?(?:{_PRAISE})",
    "correct": "(?:that's |that is )?correct|(?:that's|that is) right",
    "remark": _REMARK,
}
_OPENING = re.compile("(?:" + "|".join(f"(?P<{k}>{p})" for k, p in _KINDS.items()) + ")(?= |$)")
_CLOSING = re.compile(
    f"(?:^| )(?:(?P<goodbye>{_GOODBYE})|(?P<thanks>{_THANKS}(?: for (?:your|the|all) .*)?))$"
)
_QUOTING = re.compile(r"\b(?:say|says|said|saying|to|a|the|of|my|our|is|was|i|we|you|they|will|\w+'ll)$")

_NEW_START = (
    f"(?:{FILLER}|{_YES}|{_OKAY}|no|so|well|oh|and|but|because|i|you|we|they|he|she|it|that|this|there|what"
    r"|how|when|where|why|let|if|please|thanks?|can|could|would|do|does|is|are|here|the|maybe"
    r"|actually)(?:'\w+)?(?: |$)"
)
# Without a comma, these words are as often the start of a longer phrase: "right there", "no problem".
_NEEDS_NEW_START = re.compile(
    "(?:no|right|all right|sure|of course|absolutely|certainly|definitely|exactly|.*correct|that.* right"
    f"|{_REMARK}|(?:very )?(?:{_PRAISE}))$"
)
_GOES_ON = re.compile(
    r"so (?:that|far|much|many|long|do i|am i|to speak)\b(?!')|now (?:that|is)\b(?!')|well (?:done|known)"
    r"|(?:you know|i mean) (?:what|how|that|where|when|why|who|if|about|it|him|her|them|the way)\b(?!')"
    r"|exactly (?:what|how|where|when|why|the)|(?:i'm |i am )?sorry (?:that|if) "
    r"|oh (?:my|dear|boy|god|no)\b"
    r"|(?:let's|let me) see (?:if|what|how|whether|the|who|where)\b"
    r"|i see (?:a|an|the|what|that|it|you)\b(?!')"
    r"|thanks to |okay (?:with|for|to) |(?:yes|yeah) (?:or|and) no|actually \w+(?:ed|ing)\b|take care of"
    r"|(?:correct|sounds \w+) (?:the|it|that|if|this)\b(?!')"
    r"|(?:good|great|nice|sure) (?:that|if|when|thing)\b(?!')"
    r"|oh (?:one|two|three|four|five|six|seven|eight|nine)"
)
_new_start = re.compile(_NEW_START).match

Piece = tuple[str | None, list[Word]]
"""A kind of formula, or None for other words, and the words."""


def peel(words: list[Word]) -> list[Piece]:
    """The formulas that open the sentence, what remains of it, and the thanks or goodbyes that close it."""
    pieces: list[Piece] = []
    while words and (found := _opening(words)):
        kind, size = found
        pieces.append((kind, words[:size]))
        words = words[size:]
    closing: list[Piece] = []
    while match := _CLOSING.search(text := plain(words)):
        size = len(match[0].split())
        if size < len(words) and not _has_comma(words[-size - 1]) and _QUOTING.search(text[: match.start()]):
            break
        closing.insert(0, (match.lastgroup, words[-size:]))
        words = words[:-size]
    return pieces + ([(None, words)] if words else []) + closing


def _opening(words: list[Word]) -> tuple[str, int] | None:
    text = plain(words)
    if not (match := _OPENING.match(text)) or not match.lastgroup:
        return None
    kind, size = match.lastgroup, len(match[0].split())
    if kind == "thanks":
        size = next((n for n, word in enumerate(words[:size], 1) if _has_comma(word)), size)
        if last := re.search(
            f" (?:{_GOODBYE})$| (?:that'?s|that is|that will|i|and i|but) .*", plain(words[:size])
        ):
            size -= len(last[0].split())
    if (
        kind == "yes"
        and size < len(words)
        and match[0].endswith("please")
        and not _has_comma(words[size - 1])
    ):
        size -= not _new_start(plain(words[size:]))  # "yes | please book it"
    if size == len(words) or _has_comma(words[size - 1]):
        return kind, size
    if _GOES_ON.match(text) or (kind == "goodbye" and match[0].startswith("have")):
        return None
    if _NEEDS_NEW_START.match(match[0]) and not _new_start(plain(words[size:])):
        return None
    return kind, size


def _has_comma(word: Word) -> bool:
    return word.text[-1] in ",.!?;:-—"


_FIXED = {
    "repeat": "repeat_request",
    "goodbye": "goodbye",
    "thanks": "thanks",
    "greeting": "greeting",
    "no": "no",
    "heard": "backchannel",
    "floor": "floor",
    "pause": "statement|order|floor",
    "praise": "statement|backchannel",
    "correct": "statement|yes",
    "remark": "statement",
}


def formula_act(kind: str, words: list[Word], *, asked: bool, agrees: bool | None) -> Act:
    """The act that a formula is.

    `asked`: it is the first reply to a yes/no question. `agrees`: the source says that it accepts something
    (True) or only listens (False).
    """
    if kind in _FIXED:
        label = _FIXED[kind]
    elif kind == "hum":
        label = "backchannel" if agrees is False else "backchannel|floor"
    elif agrees is False:
        label = "yes|backchannel" if asked or kind == "sure" or plain(words) == "yes" else "backchannel"
    elif kind == "okay":
        label = "yes" if asked else "yes|backchannel" if agrees else "backchannel"
    else:
        label = "yes" if asked or agrees else "yes|backchannel"
    return Act(words, label)
