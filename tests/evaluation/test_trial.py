from hypothesis import given
from hypothesis import strategies as st

from dastream.corpus.lines import Line
from dastream.evaluation.trial import pair, run_trial
from dastream.events import Act
from dastream.offline import tag_lines
from tests.support.labelled import small_model
from tests.tagging.toys import VOCABULARY, random_model


def act(text, label, **scores):
    known = dict.fromkeys(("site", "time", "id", "dialog", "turn", "speaker"), "")
    known |= {"revision": 1, "state": "final", "confidence": 1, "start": None, "end": None, "prosody": False}
    return Act(**known, text=text, label=label, scores=scores or {label: 1})


def test_found_acts_are_paired_by_their_words_and_unlabelled_lines_are_not_scored():
    lines = [
        Line("a b", label="x"),
        Line("um"),
        Line("c", label="y"),
        Line("…", label="x"),
        Line("d e", label="x"),
    ]
    outcomes = pair(lines, [act("a b", "x"), act("um c", "y"), act("d", "x"), act("e", "y")]).outcomes
    assert [(o.predicted, o.same_boundaries) for o in outcomes] == [
        ("x", True),
        ("y", False),
        ("(none)", False),
        ("y", False),
    ]


def test_four_label_sets_are_scored_by_the_last_act_with_other_labels_as_statement():
    acts = [act("is it", "yes_no_question"), act("thanks", "thanks", thanks=0.5, statement=0.25, order=0.25)]
    (outcome,) = pair([Line("is it thanks", label="statement")], acts, four_labels=True).outcomes
    assert outcome.right and outcome.confidence == 0.75


def test_a_question_mark_is_hidden_unless_it_is_asked_for():
    def confidence(text, **options):
        return run_trial([Line(text, label="question")], small_model(), **options).outcomes[0].confidence

    assert confidence("Is it Linz?") == confidence("is it linz") < confidence("Is it Linz?", punctuation=True)


@given(st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=12))
def test_a_track_holds_the_newest_partial_label_as_each_word_came(words):
    def newest(heard):
        events = tag_lines([Line(" ".join(heard))], model, partials=True)
        shown = {}
        for event in events:
            if event.state == "partial":
                shown[event.id] = event.label
            elif event.state == "withdrawn":
                del shown[event.id]
        return [*shown.values()][-1]

    model = random_model()
    (track,) = run_trial([Line(" ".join(words), label="ask")], model, partials=True).tracks
    assert track.label_at(1) == newest(words)
    assert track.label_at(1 / len(words)) == newest(words[:1])
