"""Fit the correction to the answers, and then its thresholds."""

from dataclasses import replace

import numpy as np

from shoreup.models.answers import NONE
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.correction import Corrected
from shoreup.models.ensemble.counterexamples import Predictions, are_one_class, choose_counterexamples, selection_bias
from shoreup.models.ensemble.gaussian_process import Posterior, Prior
from shoreup.models.ensemble.inference import fit_posterior
from shoreup.models.ensemble.thresholds import Costs, Outcomes, balancing_bias, best_bias
from shoreup.models.protocols import Representation, TrainingSet
from shoreup.numerics.rows import log_odds, log_softmax, sigmoid, softmax
from shoreup.numerics.threads import thread_map

THRESHOLD_ROWS = 3000
ROWS_TO_A_CLASS = 200  # for their sizes


def fit_correction(lesson: TrainingSet, prior: Prior, config: Configuration, n_known: int, given: bool) -> Corrected:
    said, answered = lesson.answers.table, lesson.answered
    columns = np.where(said.column == NONE, lesson.n_classes, said.column)
    every = np.arange(lesson.n_classes + (NONE in said.column))
    shown, in_overall = ((every < n_known) | np.isin(every, columns[mask]) for mask in (said.member, said.full))
    model = Corrected(config, prior, given, n_known, shown, in_overall, None, {}, np.zeros(len(every)))
    model = model if given else _balanced(model, lesson.sample)

    held_out = answered.widened(len(every)).log_proba.astype(float)
    if said.full.any():
        at, y = np.searchsorted(lesson.answers.rows, said.row[said.full]), np.cumsum(in_overall)[columns[said.full]] - 1
        # A handful of answers would move every class by chance, unless they are surprising enough to raise this again.
        overall, logits = _fit_process(lesson, model, at, y, None, min(len(y) / config.few_answers, 1) ** 2)
        model = _balanced(replace(model, overall=overall), lesson.sample)
        held_out[np.ix_(at, in_overall)] = log_softmax(logits)

    def fit_focus(column: int) -> tuple[Posterior, np.ndarray]:
        at, (rows, member, _) = lesson.positions(column), lesson.answers.about(column)
        # A question about another class can show that a row is outside this one, but never that it is inside. Such
        # rows would bias the fit, so they serve only the threshold.
        fair = np.isin(rows, said.row[said.full | (said.column == column)]) | (config.version == 1)
        logits = np.empty((len(at), 2))
        posterior, logits[fair] = _fit_process(lesson, model, at[fair], member[fair].astype(int), column)
        if not fair.all():
            logits[~fair] = posterior.logits(model.process(answered[at[~fair]], column)[1])
        return posterior, logits

    asked = np.unique(said.column[~said.full]).tolist()
    fits = dict(zip(asked, (thread_map if len(answered) > 200 else map)(fit_focus, asked), strict=True))
    corrected = replace(model, focus={column: posterior for column, (posterior, _) in fits.items()})
    scores = {column: np.diff(logits)[:, 0] for column, (_, logits) in fits.items()}
    scores |= {c: log_odds(held_out, c)[lesson.positions(c)] for c in lesson.aims if c not in scores and shown[c]}
    return replace(corrected, decision_bias=_decision_bias(lesson, model, corrected, scores))


def _balanced(model: Corrected, sample: Representation) -> Corrected:
    rows = np.clip(ROWS_TO_A_CLASS * model.n_known, 1000, THRESHOLD_ROWS)
    sizes = softmax(model.logits(sample[:: -(-len(sample) // rows)])).sum(axis=0)
    return replace(model, decision_bias=balancing_bias(sizes, model.config.largest_bias))


def _fit_process(
    lesson: TrainingSet, model: Corrected, at: np.ndarray, y: np.ndarray, column: int | None, share: float = 1
) -> tuple[Posterior, np.ndarray]:
    """The process of one class, or of all, on the answered rows `at`, with `share` of its prior's variance."""
    rows, config = lesson.answered[at], model.config
    said = _predictions(model, rows, column)
    listed = int(y[0]) if are_one_class(y) and (column is None or y[0]) else None
    bias = selection_bias(y, said, config.least_agreement[model.given]) if listed is None else 1
    if n := min(int(bias * config.counterexamples * len(y)), config.most_counterexamples):
        free = np.flatnonzero(~np.isin(lesson.sample_rows, lesson.answers.rows))
        if len(pool := lesson.sample[free[:: 1 + len(free) // THRESHOLD_ROWS]]):
            predicted = _predictions(model, pool, column)
            chosen = choose_counterexamples(rows, said, pool, predicted, listed, n)
            rows, y = Representation.join([rows, pool[chosen]]), np.append(y, predicted.classes[chosen])
    prior, inputs = model.process(rows, column)
    prior = replace(prior.scaled(share), weight_variances=share * prior.weight_variances)
    posterior, held_out = fit_posterior(prior, inputs, y, config)
    return posterior, held_out[: len(at)]


def _predictions(model: Corrected, rows: Representation, column: int | None) -> Predictions:
    """Of the classes that true classes teach, or of whether a row is in one class."""
    logits = model.logits(rows)
    classes, proba = (logits + model.decision_bias).argmax(axis=1), softmax(model.beliefs(rows, logits))
    if column is None:
        return Predictions(classes, proba[:, model.in_overall])
    return Predictions((classes == column).astype(int), np.column_stack([1 - proba[:, column], proba[:, column]]))


def _decision_bias(
    lesson: TrainingSet, before: Corrected, model: Corrected, held_out: dict[int, np.ndarray]
) -> np.ndarray:
    """`before` has no yes/no answers. For each class with a threshold, `held_out` has its answered rows' log-odds."""
    if not held_out:
        return before.decision_bias
    config, every = model.config, -(-len(lesson.sample) // THRESHOLD_ROWS)
    sample, sample_rows, weight = lesson.sample[::every], lesson.sample_rows[::every], lesson.sample_weight * every
    answered, first, bias = lesson.answered, before.logits(sample), before.decision_bias
    earlier = np.concatenate([before.logits(answered), first]) + bias
    logits = np.concatenate([model.logits(answered), model.logits(sample) if model.focus else first])
    # Of two classes, the F1 of one already counts every error in the other.
    tuned, harm_price = bias.copy(), config.harm_price * (1 - 2 / len(bias))
    for column, scores in held_out.items():
        at, (rows, member, _) = lesson.positions(column), lesson.answers.about(column)
        rest = len(answered) + np.flatnonzero(~np.isin(sample_rows, rows))
        both, estimated = np.concatenate([at, rest]), log_odds(logits[rest], column)
        others = logits[both].astype(float)
        others[:, column] = -np.inf
        others = log_softmax(others)
        rival = (others + bias).argmax(axis=1)
        rival_log_share = others[np.arange(len(both)), rival]
        outcomes = Outcomes(
            np.concatenate([scores, estimated]) - rival_log_share - bias[rival] + bias[column],
            np.concatenate([member, sigmoid(estimated)]),
            np.concatenate([np.ones(len(at)), np.full(len(rest), weight)]),
            rival,
            np.exp(rival_log_share),
            earlier[both, column] - earlier[both, rival],
        )
        # A threshold should move little after few answers, or after a fit that only averages over them.
        moved = model.process(sample[:1], column)[0].interpolation
        inertia = config.inertia / (moved + 0.2) * (1 + (config.inertia_answers / (len(at) + 1)) ** 2)
        costs = Costs(max(moved**2, config.least_harm_share) * harm_price, inertia, moved * config.member_deficit)
        tuned[column] += best_bias(outcomes, lesson.aims.get(column), costs)
    return tuned
