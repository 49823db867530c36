import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support

from dastream.evaluation.measures import Outcome, calibration_error, intervals, score, sign_test
from dastream.evaluation.streaming import Track, streaming


@given(
    st.lists(st.builds(Outcome, st.sampled_from("abc"), st.sampled_from("abcd"), st.just(1.0)), min_size=1)
)
def test_class_scores_agree_with_scikit_learn_over_the_labels_that_the_set_contains(outcomes):
    scores = score(outcomes)
    sides = [o.reference for o in outcomes], [o.predicted for o in outcomes]
    options = {"labels": list(scores.classes), "zero_division": 0}
    expected = zip(*precision_recall_fscore_support(*sides, **options), strict=True)
    for found, row in zip(scores.classes.values(), expected, strict=True):
        assert (found.precision, found.recall, found.f1, found.acts) == pytest.approx(row)
    assert scores.macro_f1 == pytest.approx(f1_score(*sides, average="macro", **options))


def test_der_counts_a_wrong_label_or_wrong_boundaries():
    scores = score(
        [
            Outcome("order", "order"),
            Outcome("order", "yes"),
            Outcome("yes", "yes", same_boundaries=False),
            Outcome("yes", "order", same_boundaries=False),
            Outcome("statement", "statement"),
        ]
    )
    assert (scores.der, scores.boundary_error, scores.label_error) == (0.6, 0.4, 0.4)
    assert scores.first_four_error == 1 / 3
    assert scores.confusion["order"] == {"order": 1, "yes": 1}


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    sure = [Outcome("a", "a", 1.0), Outcome("a", "b", 1.0)]
    fair = [Outcome("a", "a", 0.5), Outcome("a", "b", 0.5)]
    assert calibration_error(sure + fair) == 0.25


def test_the_interval_is_binomial_for_loose_acts_and_wider_when_errors_share_dialogs():
    wrong = [n < 1000 for n in range(5000)]
    clustered = [Outcome("a", "ab"[w], dialog=str(n // 100)) for n, w in enumerate(wrong)]
    loose = [Outcome("a", "ab"[w]) for w in random.Random(0).sample(wrong, len(wrong))]
    for outcomes, units in ((loose, 5000), (clustered, 50)):
        low, high = intervals(outcomes)["der"]
        assert low < 0.2 < high
        assert high - low == pytest.approx(2 * 1.96 * math.sqrt(0.16 / units), rel=0.15)
    assert intervals(loose, seed=1) == intervals(loose, seed=1) != intervals(loose, seed=2)


def test_the_sign_test_is_exact_two_tailed_and_ignores_ties():
    right, wrong = Outcome("a", "a"), Outcome("a", "b")
    test = sign_test([right] * 9 + [wrong, wrong, right], [wrong] * 9 + [right, wrong, right])
    assert (test.better, test.worse, test.p) == (9, 1, pytest.approx(22 / 1024))
    assert sign_test([right], [right]).p == 1


def test_streaming_figures_follow_the_partial_labels():
    early = Track("ask", "ask", [(0.25, "tell"), (0.5, "ask"), (1.0, "ask")])
    late = Track("ask", "ask", [(1.0, "tell"), (math.inf, "ask")])
    steady, silent = Track("tell", "tell", [(0.3, "tell")]), Track("tell", "ask", [])
    figures = streaming([early, late, steady, silent], ["ask"])
    assert (figures.acts_with_partials, figures.flips_per_act) == (3, 2 / 3)
    assert (figures.right_at_stop, figures.questions_right_at_stop) == (2 / 3, 0.5)
    assert figures.heard_when_settled == pytest.approx((0.5 + 1 + 0.3) / 3)
    assert figures.accuracy[1:5] == [(0.2, 0), (0.3, 0.25), (0.4, 0.25), (0.5, 0.5)]
