"""The default rule: ask what is expected to lower the loss most, and keep looking for errors that nothing suggests.

With a convex model, the influence that Xiao, Gu and Liu regress from labelled rows has a closed form in expectation.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.correction import Corrected
from shoreup.models.ensemble.gaussian_process import Inputs, Prior
from shoreup.models.ensemble.kernels import Kernel
from shoreup.models.protocols import Representation
from shoreup.numerics.laplace import curvature, margins
from shoreup.numerics.rows import log_sum_exp, softmax, thin, top, unit
from shoreup.strategies.greedy import Asker, Objective, Queue, Readings, Taken, fill
from shoreup.strategies.protocols import Picks, PoolState, State

KNOWN_ROWS = 1000  # the answers that the covariance is conditioned on: those that the model is least sure of
SCORED_ANSWERS = 2000  # they are found among at most so many
OVERALL_SEARCH_ROWS = 150  # a batch takes few of them
SEARCH_PRECISION = 0.05  # in the search, every answer covers its surroundings alike, however sure the model was


class ExpectedGain:
    def share(self, states: Sequence[State], n: int) -> list[Picks]:
        """Each question goes to the class that stands to gain most from one."""
        taken = Taken(states)
        return fill([_class_asker(state, taken) for state in states], taken, n)

    def select_overall(self, state: PoolState, n: int) -> Picks:
        taken = Taken([state])
        return fill([_overall_asker(state, taken)], taken, n)[0]


def _class_asker(state: State, taken: Taken) -> Asker:
    lesson, config, p = state.lesson, _configuration(state), state.proba
    (rows, member, _), said = lesson.answers.about(state.focus), lesson.answers.table
    own = np.isin(rows, said.row[said.column == state.focus])
    answered = lesson.some_answered(rows[thin(own, SCORED_ANSWERS, np.random.default_rng(0))])
    answered = state.model.scored(answered) if isinstance(state.model, Corrected) else answered
    known, offered = (
        Readings(np.tile(np.array([-1, 1], np.float32), (len(log_odds), 1)), curvature(log_odds))
        for log_odds in (state.model.log_odds(answered, state.focus), state.log_odds)
    )
    size = p.sum() + member.sum() + 1  # a loss matters to F1 in inverse proportion to the class's size
    refine = _objective(state, state.focus, answered, known, offered, p * (1 - p) / size, spread=0)

    # The fewer the yeses, the more of the batch searches, and the more it turns from the rows that some expert takes
    # for this class to those that no class explains, and to the whole pool.
    rate = (member.sum() + 1) / (len(member) + 1) if len(member) else p.max(initial=0)
    scarcity = float(np.clip(1 - rate / config.scarce, 0, 1))
    log_proba, experts = state.candidates.log_proba, state.candidates.experts
    suspected = np.exp(log_proba[state.open, state.focus])
    for logits in experts.swapaxes(0, 1) if state.focus < experts.shape[2] else ():
        suspected = np.maximum(suspected, np.exp(logits[:, state.focus] - log_sum_exp(logits))[state.open])
    unexplained = -np.expm1(log_proba.max(axis=1)[state.open]).clip(max=-1e-3) * np.sqrt(p)
    parts = np.array([np.sqrt(suspected), unexplained, np.ones(len(p))]) * (1 - p) + 1e-30
    hidden = np.array([1 - scarcity, scarcity / 2, scarcity / 2]) @ (parts / parts.sum(axis=1, keepdims=True))
    least = config.search_share if len(member) else 0
    share = least + (config.most_search_share - least) * scarcity
    search = _search(refine, hidden, scarcity)
    # The gain is too low for a class of which the answers have shown little, since the model has yet to suspect it.
    priority = (member.sum() + 2) ** -config.members_power
    return Asker(Queue(state, taken, refine), Queue(state, taken, search), share, priority)


def _overall_asker(state: PoolState, taken: Taken) -> Asker:
    """A row is in doubt between its two likeliest classes, and matters the more the smaller those are."""
    lesson, model, proba, config = state.lesson, state.model, state.class_proba, _configuration(state)
    if isinstance(model, Corrected) and model.given and model.overall is None:  # it may be sure and wrong
        proba = softmax(model.beliefs(state.candidates[state.open], np.log(proba.clip(1e-300))))
    taught, bias, reach = np.ones(proba.shape[1], bool), np.zeros(1), 1.0
    if isinstance(model, Corrected):
        taught, bias, reach = model.in_overall, model.decision_bias, model.prior_of(None).interpolation
    logits = (np.log(proba.clip(1e-300)) + bias)[:, taught]
    rows, first = np.arange(len(logits)), logits.argmax(axis=1)
    lead, logits[rows, first] = logits[rows, first], -np.inf
    second, directions = logits.argmax(axis=1), np.zeros(logits.shape, np.float32)
    directions[rows, first], directions[rows, second] = 1, -1
    doubt, sizes = curvature(lead - logits[rows, second]), proba.sum(axis=0)[taught] + 1

    said = lesson.answers.table[lesson.answers.table.full]
    said = said[:: 1 + len(said) // SCORED_ANSWERS]
    answered, y = lesson.some_answered(said.row), np.cumsum(taught)[said.column] - 1
    margin, along = margins(model.logits(answered)[:, taught].astype(np.float32), y)
    known, offered = Readings(along, curvature(margin)), Readings(directions, doubt)
    # If answers can move the logits only a little, they help only those rows that are close to a boundary.
    power = reach + (1 - reach) * config.doubt_power
    weight = doubt**power * np.sqrt(1 / sizes[first] + 1 / sizes[second])
    refine = _objective(state, None, answered, known, offered, weight, spread=1)
    search = _search(refine, np.ones(len(rows)), spread=1)._replace(size=OVERALL_SEARCH_ROWS)
    return Asker(Queue(state, taken, refine), Queue(state, taken, search), config.overall_search_share)


def _configuration(state: PoolState) -> Configuration:
    return state.model.config if isinstance(state.model, Corrected) else Configuration()


def _objective(
    state: PoolState,
    column: int | None,
    answered: Representation,
    known: Readings,
    offered: Readings,
    weight: np.ndarray,
    spread: float,
) -> Objective:
    """Under the model's own Gaussian process, if it has one."""
    process = partial(_plain_process, offered.directions.shape[1])
    if isinstance(state.model, Corrected):
        process = partial(state.model.process, column=column)
    hardest = top(known.precision, KNOWN_ROWS)
    known = Readings(known.directions[hardest], known.precision[hardest])
    return Objective(process, answered[hardest], known, offered, weight, spread)


def _plain_process(n_logits: int, rows: Representation) -> tuple[Prior, Inputs]:
    config, rows = Configuration(), Representation.plain(unit(rows.features), rows.log_proba)
    kernels = Kernel("", "exponential", 0, rows.features.shape[1]), Kernel("", "constant")
    prior = Prior(kernels, config.most_amplitude * np.array([1, config.offset_share]), config.noise_share, np.zeros(1))
    return prior, Inputs(rows, np.zeros((1, len(rows), n_logits), np.float32))


def _search(refine: Objective, weight: np.ndarray, spread: float) -> Objective:
    known, offered = (
        readings._replace(precision=np.full(len(readings.precision), SEARCH_PRECISION))
        for readings in (refine.known, refine.offered)
    )
    return refine._replace(known=known, offered=offered, weight=weight, spread=spread)
