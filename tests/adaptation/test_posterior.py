import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import logsumexp

from dastream.adaptation.likelihood import Chains, Likelihood
from dastream.adaptation.observations import Observations, feature_matrix
from dastream.adaptation.posterior import Posterior
from dastream.tagging.weights import allowed_transitions
from dastream.training import crf

LENGTHS = st.lists(st.integers(1, 4), min_size=1, max_size=4)


@given(LENGTHS, st.integers(0, 99))
def test_the_chains_sum_over_every_path(lengths, seed):
    random = np.random.default_rng(seed)
    scores, transitions = random.normal(size=(sum(lengths), 3)), random.normal(size=(3, 3))
    transitions[0, 1] = -np.inf
    expected = 0
    for rows in np.split(scores, np.cumsum(lengths)[:-1]):
        paths = map(np.array, itertools.product(range(3), repeat=len(rows)))
        expected += logsumexp(
            [rows[range(len(p)), p].sum() + transitions[p[:-1], p[1:]].sum() for p in paths]
        )
    assert Chains(lengths).expect(scores, transitions).log_total == pytest.approx(expected)


@given(LENGTHS, st.integers(0, 99), st.booleans())
def test_the_gradient_matches_finite_differences(lengths, seed, partly_labelled):
    random, rows = np.random.default_rng(seed), sum(lengths)
    right = np.eye(4, dtype=bool)[random.integers(2, 4, rows)]
    right[0] |= partly_labelled
    transitions = np.where(allowed_transitions(2), random.normal(size=(4, 4)), -np.inf)
    likelihood = Likelihood(random.normal(size=(rows, 4)), transitions, right, lengths)
    sparse = csr_array(random.integers(0, 2, (rows, 6)).astype(float))
    posterior = Posterior(
        likelihood, sparse, random.uniform(0, 2, 6), 0.7, random.normal(size=(rows, 2)), 0.3
    )
    point, direction = random.normal(size=(2, posterior.size))
    slope = (posterior(point + 1e-6 * direction)[0] - posterior(point - 1e-6 * direction)[0]) / 2e-6
    assert posterior(point)[1] @ direction == pytest.approx(slope, rel=1e-4, abs=1e-6)


def test_with_a_zero_prior_mean_the_maximum_is_crfsuites():
    random, tags, variance = np.random.default_rng(0), 4, 0.5
    sequences = []
    for length in random.integers(1, 7, 30):
        words = random.zipf(1.5, length)
        # The second feature always comes with the first, so the two are merged.
        sequences.append(
            [([(f"1 {w}", 2), (f"a {w}", 2), ("0", 2)], int(w + random.integers(2)) % tags) for w in words]
        )
    theirs = crf.fit(iter(sequences), tags, variance, 1000, possible_states=True)

    rows, right = zip(*itertools.chain(*sequences), strict=True)
    matrix, columns = feature_matrix(rows)
    nothing = np.zeros((len(rows), tags)), np.zeros((tags, tags))
    likelihood = Likelihood(*nothing, np.eye(tags, dtype=bool)[list(right)], list(map(len, sequences)))
    posterior = Posterior(likelihood, matrix, np.full(len(columns), variance**0.5), variance**0.5)
    ours = posterior.difference(posterior.maximum(tolerance=1e-8))
    assert np.abs(ours.sparse).max() > 0.3
    assert ours.sparse == pytest.approx(
        np.array([theirs.sparse[theirs.cues[c], s] for c, s in columns]), abs=2e-3
    )
    assert ours.transitions == pytest.approx(theirs.transitions, abs=2e-3)


def test_a_models_lean_towards_ending_acts_is_taken_out_before_adapting():
    # Half the words end an act, so a fair model scores both tags alike.
    right = np.eye(2, dtype=bool)[[0, 1] * 5]
    leaning = np.tile([0, 0.75], (10, 1))
    seen = Observations(
        leaning, np.zeros((2, 2)), right, np.zeros(10, int), csr_array((10, 1)), [], right[:, :0]
    )
    assert not seen.without_boundary_bias().scores.any()
