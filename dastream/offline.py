"""Tags a corpus as a live tagger would have heard it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from dastream.corpus.lines import Line
from dastream.corpus.recordings import Recordings
from dastream.events import Act
from dastream.tagging import batch
from dastream.tagging.conversation import Conversation
from dastream.tagging.labelling import labelled
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.schedule import Step, dialogs, given_turns, given_words, steps

SITE = "offline"
_LEAST_BATCH = 4  # lines in a dialog; fewer are quicker word by word


def tag_lines(
    lines: Sequence[Line],
    model: Model,
    *,
    given_segments: bool = False,
    prosody: bool = True,
    profiles: Mapping[str, Profile] | None = None,
    partials: bool = False,
) -> Iterator[Act]:
    """The final acts, each dialog's in the order that they became final.

    With `given_segments` there is one for each line, in the lines' order. With `partials`, partial and
    withdrawn acts come too, and all come in the order that they were made. `profiles` are by speaker.
    """
    wait = model.wait
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    recordings = Recordings(lines, model, prosody)
    at_once = given_segments and not (partials or profiles or recordings.needed) and batch.suits(model)
    ready: dict[int, Act] = {}
    given_out = 0
    for number, (name, dialog) in enumerate(dialogs(lines).items(), 1):
        if at_once and len(dialog) >= _LEAST_BATCH:
            ready.update(_batched(lines, dialog, model, wait, f"d{number}", time, recordings.reason))
        else:
            recordings.start_dialog()
            conversation = Conversation(
                model,
                site=SITE,
                dialog=name,
                ids=f"d{number}",
                wait=wait,
                stamp=lambda: time,
                judge=recordings.judge,
                partials=partials,
            )
            for speaker in {lines[index].speaker for index in dialog}:
                conversation.use_profile(speaker, profiles.get(speaker) if profiles else None)
            acts = _streamed(
                steps(lines, dialog, wait, given_segments), conversation, recordings, given_segments
            )
            if given_segments and not partials:
                ready.update(_matched(lines, dialog, acts))
            else:
                yield from acts
        while given_out in ready:
            yield ready.pop(given_out)
            given_out += 1


def _streamed(
    schedule: Iterable[Step], conversation: Conversation, recordings: Recordings, given: bool
) -> Iterator[Act]:
    for step in schedule:
        if step.word is None:
            events = conversation.end_turn(step.speaker, "silence")
        else:
            recordings.reach(step)
            events = conversation.hear(
                step.speaker, [step.word], final=True, boundary=step.last if given else None
            )
        for event in events:
            if isinstance(event, Act):
                yield event


def _matched(lines: Sequence[Line], dialog: list[int], acts: Iterable[Act]) -> Iterator[tuple[int, Act]]:
    """Each act with the index of its line, whose text and times it takes."""
    own_lines: dict[str, list[int]] = {}
    for index in reversed(dialog):
        own_lines.setdefault(lines[index].speaker, []).append(index)
    for act in acts:
        line = lines[index := own_lines[act.speaker].pop()]
        start, end = _times(line, act.start, act.end)
        yield index, msgspec.structs.replace(act, text=line.text, start=start, end=end)


def _batched(
    lines: Sequence[Line], dialog: list[int], model: Model, wait: float, ids: str, time: str, reason: str
) -> Iterator[tuple[int, Act]]:
    words = {index: given_words(lines[index]) for index in dialog}
    turns = given_turns(lines, words, wait)
    scores = iter(batch.act_scores(model, [[words[index] for index in turn] for turn in turns]))
    for number, turn in enumerate(turns, 1):
        for index in turn:
            line, last = lines[index], words[index][-1]
            label, confidence, named = labelled(model, next(scores).tolist(), last)
            start, end = _times(line, words[index][0].start, last.end)
            act = Act(
                id=f"{ids}-{index + 1}",
                revision=1,
                state="final",
                site=SITE,
                dialog=line.dialog,
                turn=f"{ids}-t{number}",
                speaker=line.speaker,
                label=label,
                confidence=confidence,
                scores=named,
                text=line.text,
                start=start,
                end=end,
                time=time,
                prosody=False,
                no_prosody=reason,
            )
            yield index, act


def _times(line: Line, start: float | None, end: float | None) -> tuple[float | None, float | None]:
    return start if line.start is None else line.start, end if line.end is None else line.end
