"""Fit the correction to the answers, and then its thresholds."""

from dataclasses import replace

import numpy as np

from shoreup.models.answers import NONE
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.correction import Corrected
from shoreup.models.ensemble.gaussian_process import Posterior, Prior
from shoreup.models.ensemble.inference import fit_posterior
from shoreup.models.ensemble.thresholds import Costs, Outcomes, balancing_bias, best_bias
from shoreup.models.protocols import Representation, TrainingSet
from shoreup.numerics.rows import log_odds, log_softmax, sigmoid, softmax, top, unit
from shoreup.numerics.threads import thread_map

THRESHOLD_ROWS = 3000
ONE_SIDED_ANSWERS = 5
MOST_COUNTEREXAMPLES = 200


def fit_correction(lesson: TrainingSet, prior: Prior, config: Configuration, n_known: int, given: bool) -> Corrected:
    said, answered = lesson.answers.table, lesson.answered
    columns = np.where(said.column == NONE, lesson.n_classes, said.column)
    every = np.arange(lesson.n_classes + (NONE in said.column))
    shown, in_overall = ((every < n_known) | np.isin(every, columns[mask]) for mask in (said.member, said.full))
    model = Corrected(config, prior, given, n_known, shown, in_overall, None, {}, np.zeros(len(every)))

    held_out = answered.widened(len(every)).log_proba.astype(float)
    if said.full.any():
        at, y = np.searchsorted(lesson.answers.rows, said.row[said.full]), np.cumsum(in_overall)[columns[said.full]] - 1
        # A handful of answers would move every class by chance, unless they are surprising enough to raise this again.
        share = min(len(y) / config.few_answers, 1) ** 2
        cautious = replace(prior.scaled(share), weight_variances=share * prior.weight_variances)
        rows, labels = _with_counterexamples(answered[at], y, lesson.sample, n_known)
        overall, logits = fit_posterior(cautious, model.process(rows)[1], labels, config)
        model = replace(model, overall=overall)
        held_out[np.ix_(at, in_overall)] = log_softmax(logits[: len(y)])

    def fit_focus(column: int) -> tuple[Posterior, np.ndarray]:
        rows, member, _ = lesson.about(column)
        return fit_posterior(*model.process(rows, column), member.astype(int), config)

    asked = np.unique(said.column[~said.full]).tolist()
    fits = dict(zip(asked, (thread_map if len(answered) > 200 else map)(fit_focus, asked), strict=True))
    corrected = replace(model, focus={column: posterior for column, (posterior, _) in fits.items()})
    scores = {column: np.diff(logits)[:, 0] for column, (_, logits) in fits.items()}
    scores |= {c: log_odds(held_out, c)[lesson.positions(c)] for c in lesson.aims if c not in scores and shown[c]}
    return replace(corrected, decision_bias=_decision_bias(lesson, model, corrected, scores))


def _with_counterexamples(
    answered: Representation, y: np.ndarray, sample: Representation, n_known: int
) -> tuple[Representation, np.ndarray]:
    """True classes that are all one class would hand it everything. Unlike rows then keep their predicted classes."""
    if len(y) < ONE_SIDED_ANSWERS or np.ptp(y):
        return answered, y
    predicted = sample.log_proba[:, :n_known].argmax(axis=1)
    others = np.flatnonzero(predicted != y[0])
    nearness = (unit(sample.features[others]) @ unit(answered.features[:MOST_COUNTEREXAMPLES]).T).max(axis=1)
    far = np.sort(others[top(-nearness, 2 * len(others) // 3)])
    far = far[:: 1 + len(far) // min(2 * len(y), MOST_COUNTEREXAMPLES)]
    return Representation.join([answered, sample[far]]), np.append(y, predicted[far])


def _decision_bias(
    lesson: TrainingSet, before: Corrected, model: Corrected, held_out: dict[int, np.ndarray]
) -> np.ndarray:
    """`before` has no yes/no answers. For each class with a threshold, `held_out` has its answered rows' log-odds."""
    config, every = model.config, -(-len(lesson.sample) // THRESHOLD_ROWS)
    sample, sample_rows, weight = lesson.sample[::every], lesson.sample_rows[::every], lesson.sample_weight * every
    first, bias = before.logits(sample), np.zeros(len(model.shown))
    if before.overall is not None or not model.given:
        bias = balancing_bias(softmax(first).sum(axis=0), config.largest_bias)
    if not held_out:
        return bias
    answered = lesson.answered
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
        costs = Costs(moved**2 * harm_price, inertia, moved * config.member_deficit)
        tuned[column] += best_bias(outcomes, lesson.aims.get(column), costs)
    return tuned
