"""One dialog's words, turned into act and turn events."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np

from dastream.events import Act, Event, TurnEnded
from dastream.prosody.fusion import Verdict
from dastream.tagging.cues import REACH
from dastream.tagging.labelling import by_label, labelled
from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile
from dastream.tagging.scene import Scene, Token, silence_between
from dastream.tagging.stream import Span, Stream
from dastream.words import Word, split

Judge = Callable[[str, Sequence[Word], np.ndarray, bool], Verdict | str]
"""From a speaker, an act's words, their scores and whether it is final: the verdict, or why there is none."""

KEPT_EXAMPLES = 64
LONGEST_TURN = 1000
"""Acts. A longer turn's `TurnEnded` holds the last ones."""
_EXAMPLE_LEAD = 16  # tokens before an act that its example keeps
_KIOSK = "\0kiosk"  # no speaker's name


@dataclass(slots=True)
class _Speaker:
    name: str
    stream: Stream
    profile: Profile | None = None
    chosen: Profile | None = None
    """Takes over when the next turn starts."""
    words: list[Word] = field(default_factory=list)
    """One for each of the stream's tokens."""
    origins: list[tuple[str | None, bool]] = field(default_factory=list)
    """Each word's transcript id, and whether it came late."""
    final: int = 0
    """How many of the words are final."""
    previous: Word | None = None
    """The last final word."""
    turn: str | None = None
    prompt: str | None = None
    lead: list[Token] = field(default_factory=list)
    partials: list[tuple[Span, Act]] = field(default_factory=list)
    acts: list[Act] = field(default_factory=list)


class Conversation:
    """Tags one dialog. It keeps no clock; word times are seconds from the dialog's start."""

    def __init__(
        self,
        model: Model,
        *,
        site: str,
        dialog: str,
        wait: float,
        stamp: Callable[[], str],
        judge: Judge | None = None,
        ids: str | None = None,
        partials: bool = True,
    ) -> None:
        """`ids` begins each act's and turn's id, and is the dialog's name by default."""
        self._model, self._site, self._dialog, self._wait = model, site, dialog, wait
        self._stamp, self._judge, self._partials = stamp, judge, partials
        self._act_ids = _numbered(f"{ids or dialog}-")
        self._turn_ids = _numbered(f"{ids or dialog}-t")
        self._scene = Scene()
        self._speakers: dict[str, _Speaker] = {}
        self._prompt: str | None = None
        self._examples: dict[str, Example] = {}

    def hear(
        self,
        speaker: str,
        words: Sequence[Word],
        *,
        final: bool,
        ends_turn: bool = False,
        transcript: str | None = None,
        late: bool = False,
        boundary: bool | None = None,
    ) -> list[Event]:
        """Put these in place of the speaker's words that are not final yet.

        Where boundaries are given, words come one at a time and `boundary` says if this one ends an act.
        """
        state, origin = self._speaker(speaker), (transcript, late)
        events: list[Event] = []
        if not final:
            if words and self._after_silence(state, words[0]):
                events += self.end_turn(speaker, "silence")
            self._guess(state, words, origin)
        else:
            for word in words:
                if boundary is None and self._after_silence(state, word):
                    events += self.end_turn(speaker, "silence")
                self._settle(state, word, origin, boundary)
            if ends_turn:
                return events + self.end_turn(speaker, "end_of_utterance")
            self._cut(state, state.final)
            events += self._finals(state, state.stream.commit())
        if not state.words:  # all were withdrawn, so no turn has begun after all
            state.turn = None
        return events + self._revisions(state) if self._partials else events

    def end_turn(self, speaker: str, reason: str) -> list[Event]:
        """Make the speaker's final words final acts, and withdraw the rest."""
        state = self._speaker(speaker)
        self._cut(state, state.final)
        events: list[Event] = []
        if state.final and state.previous:
            closing = self._scene.closing(speaker, state.previous, self._wait)
            events += self._finals(state, state.stream.close(closing))
        events += self._withdraw(state, 0)
        if state.acts and state.turn:
            where = {"site": self._site, "dialog": self._dialog, "turn": state.turn, "speaker": speaker}
            events.append(TurnEnded(**where, reason=reason, acts=state.acts, time=self._stamp()))
        state.turn, state.acts, state.lead = None, [], []
        return events

    def prompt(self, text: str, id: str | None = None, expects_confirmation: bool = False) -> None:
        """Let what the kiosk says be the context of the turns that start next."""
        self._prompt, label, words = id, "", split(text)
        if expects_confirmation and self._model.questions:
            label = self._model.questions[0]
        elif words:
            stream, scene = Stream(self._model), Scene()
            for index, word in enumerate(words[-60:]):  # only its last act matters
                stream.put(index, scene.token(_KIOSK, word, None))
            scores = stream.close(scene.closing(_KIOSK, words[-1], self._wait))[-1].scores
            if words[-1].text.endswith((".", "!")):  # unlike a recogniser's, the kiosk's full stop is meant
                scores = scores * [label not in self._model.questions for label in self._model.labels] + 1e-3
            label = labelled(self._model, scores.tolist(), words[-1])[0]
        for word in words:
            self._scene.add_word(_KIOSK, word)
        self._scene.add_act(_KIOSK, label)

    def use_profile(self, speaker: str, profile: Profile | None) -> None:
        """Tag the speaker with this profile from the start of their next turn."""
        if profile and profile.model != self._model.checksum:
            raise ValueError("the profile was fitted to another model")
        self._speaker(speaker).chosen = profile

    def example(self, act: str) -> Example | None:
        """One of the last `KEPT_EXAMPLES` final acts, by id, as adaptation and explanation need it."""
        return self._examples.get(act)

    def _speaker(self, name: str) -> _Speaker:
        return self._speakers.get(name) or self._speakers.setdefault(
            name, _Speaker(name, Stream(self._model))
        )

    def _after_silence(self, state: _Speaker, word: Word) -> bool:
        return bool(state.final and state.previous and silence_between(state.previous, word) >= self._wait)

    def _start_turn(self, state: _Speaker) -> None:
        state.turn, state.prompt = next(self._turn_ids), self._prompt
        if state.chosen is not state.profile:
            state.profile, state.stream = state.chosen, Stream(self._model, state.chosen)

    def _settle(
        self, state: _Speaker, word: Word, origin: tuple[str | None, bool], boundary: bool | None
    ) -> None:
        """Make one more word final. Its token is made anew, so that no partial leaves a trace."""
        if state.turn is None:
            self._start_turn(state)
        at = state.final
        state.stream.put(at, self._scene.token(state.name, word, state.previous, boundary))
        state.words[at : at + 1], state.origins[at : at + 1] = [word], [origin]
        state.final, state.previous = at + 1, word
        self._scene.add_word(state.name, word)

    def _guess(self, state: _Speaker, words: Sequence[Word], origin: tuple[str | None, bool]) -> None:
        """Take a partial hypothesis, keeping the tokens of the words that it repeats."""
        if words and state.turn is None:
            self._start_turn(state)
        at = state.final
        for old, new in zip(state.words[at:], words, strict=False):
            if old != new:
                break
            at += 1
        previous = state.words[at - 1] if at else state.previous
        changed = words[at - state.final :]
        for index, word in enumerate(changed, at):
            state.stream.put(index, self._scene.token(state.name, word, previous))
            previous = word
        state.words[at:], state.origins[at:] = changed, [origin] * len(changed)
        self._cut(state, len(state.words))

    @staticmethod
    def _cut(state: _Speaker, count: int) -> None:
        state.stream.cut(count)
        del state.words[count:], state.origins[count:]

    def _finals(self, state: _Speaker, spans: list[Span]) -> list[Act]:
        if not spans:
            return []
        acts, count = [], spans[-1].stop
        seen = state.lead + state.stream.committed + state.stream.tokens[:REACH]
        for span in spans:
            act = self._act(state, span, "final", state.partials.pop(0)[1] if state.partials else None)
            acts.append(act)
            first = len(state.lead) + span.start
            around = seen[max(first - _EXAMPLE_LEAD, 0) : len(state.lead) + span.stop + REACH]
            words = state.words[span.start : span.stop]
            self._scene.add_act(state.name, act.label, words)
            example = Example(self._dialog, state.name, act.label, words, around, min(first, _EXAMPLE_LEAD))
            self._examples[act.id] = example
            if len(self._examples) > KEPT_EXAMPLES:
                del self._examples[next(iter(self._examples))]
        state.lead = seen[: len(state.lead) + count][-_EXAMPLE_LEAD:]
        state.acts += acts
        state.final -= count
        del state.words[:count], state.origins[:count], state.acts[:-LONGEST_TURN]
        return acts

    def _revisions(self, state: _Speaker) -> list[Act]:
        """The partial acts that have changed. The n-th open act keeps the n-th id."""
        spans, partials, events = state.stream.spans(), state.partials, []
        for index, span in enumerate(spans):
            old_span, old = partials[index] if index < len(partials) else (None, None)
            if span is old_span:
                continue
            act = self._act(state, span, "partial", old)
            if old and (old.text, old.label, old.start, old.end) == (act.text, act.label, act.start, act.end):
                act = old
            else:
                events.append(act)
            partials[index : index + 1] = [(span, act)]
        return events + self._withdraw(state, len(spans))

    def _withdraw(self, state: _Speaker, keep: int) -> list[Act]:
        gone, state.partials[keep:] = state.partials[keep:], []
        replace = msgspec.structs.replace
        return [
            replace(act, state="withdrawn", revision=act.revision + 1, time=self._stamp()) for _, act in gone
        ]

    def _act(self, state: _Speaker, span: Span, stage: Literal["partial", "final"], old: Act | None) -> Act:
        words = state.words[span.start : span.stop]
        verdict = self._judge(state.name, words, span.scores, stage == "final") if self._judge else "no audio"
        fused = None if isinstance(verdict, str) else verdict
        label, confidence, scores = labelled(self._model, (fused or span).scores.tolist(), words[-1])
        transcript, late = state.origins[span.stop - 1]
        return Act(
            id=old.id if old else next(self._act_ids),
            revision=old.revision + 1 if old else 1,
            state=stage,
            site=self._site,
            dialog=self._dialog,
            turn=state.turn or "",
            speaker=state.name,
            label=label,
            confidence=confidence,
            scores=scores,
            text=" ".join([word.text for word in words]),
            start=_rounded(words[0].start),
            end=_rounded(words[-1].end),
            time=self._stamp(),
            prosody=fused is not None,
            no_prosody=verdict if isinstance(verdict, str) else None,
            word_scores=by_label(self._model, span.scores.tolist()) if fused else None,
            prosody_scores=fused.prosody_scores if fused else None,
            transcript=transcript,
            prompt=state.prompt,
            late=late,
        )


def _numbered(prefix: str) -> Iterator[str]:
    return (f"{prefix}{number}" for number in itertools.count(1))


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000) / 1000
