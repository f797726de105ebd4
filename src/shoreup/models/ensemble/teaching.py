"""Fit the correction to the answers, and then its thresholds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shoreup.models.answers import NONE
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.correction import Corrected
from shoreup.models.ensemble.gaussian_process import Posterior, Prior
from shoreup.models.ensemble.inference import fit_posterior
from shoreup.models.ensemble.retraining import Retrained, retrain
from shoreup.models.ensemble.selection_bias import (
    Predictions,
    choose_counterexamples,
    listed_members,
    share_of_listed_mistakes,
    surplus_of_mistakes,
    with_nuisance,
)
from shoreup.models.ensemble.thresholds import Outcomes, balancing_bias, best_bias, hysteresis
from shoreup.models.protocols import Representation, TrainingSet
from shoreup.numerics.rows import log_odds, log_softmax, sigmoid, softmax
from shoreup.numerics.threads import thread_map


class _Answers(NamedTuple):
    """Those that fit one process."""

    rows: Representation
    y: np.ndarray
    rounds: np.ndarray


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
        share = min(len(y) / (config.few_answers + config.noisy_answers * (1 - prior.interpolation)), 1) ** 2
        answers = _Answers(answered[at], y, said["round"][said.full])
        overall, logits, is_fair = _fit_process(lesson, model, answers, None, share)
        retrained = _retrained(lesson, answers, log_softmax(logits), prior, config) if is_fair else None
        first_bias = model.decision_bias if config.overall_hysteresis else None
        model = _balanced(replace(model, overall=overall, retrained=retrained, first_bias=first_bias), lesson.sample)
        held_out[np.ix_(at, in_overall)] = log_softmax(logits)
    if said.full.all() and not lesson.aims:
        return model
    answered = model.scored(answered)

    def fit_focus(column: int) -> tuple[Posterior, np.ndarray]:
        at, (rows, member, rounds) = lesson.positions(column), lesson.answers.about(column)
        # A question about another class can show that a row is outside this one, but never that it is inside. Such
        # rows would bias the fit, so they serve only the threshold.
        fair = np.isin(rows, said.row[said.full | (said.column == column)]) | config.learns_from_other_questions
        logits = np.empty((len(at), 2))
        answers = _Answers(answered[at[fair]], member[fair].astype(int), rounds[fair])
        posterior, logits[fair], _ = _fit_process(lesson, model, answers, column)
        if not fair.all():
            logits[~fair] = posterior.logits(model.process(answered[at[~fair]], column)[1])
        return posterior, logits

    asked = np.unique(said.column[~said.full]).tolist()
    fits = dict(zip(asked, (thread_map if len(answered) > 200 else map)(fit_focus, asked), strict=True))
    corrected = replace(model, focus={column: posterior for column, (posterior, _) in fits.items()})
    scores = {column: np.diff(logits)[:, 0] for column, (_, logits) in fits.items()}
    scores |= {c: log_odds(held_out, c)[lesson.positions(c)] for c in lesson.aims if c not in scores and shown[c]}
    return _with_thresholds(lesson, answered, model, corrected, scores)


def _balanced(model: Corrected, sample: Representation) -> Corrected:
    each, least, most = model.config.scored_rows
    rows = np.clip(each * model.n_known, least, most)
    sizes = softmax(model.logits(sample[:: -(-len(sample) // rows)])).sum(axis=0)
    return replace(model, decision_bias=balancing_bias(sizes, model.config.largest_bias))


def _fit_process(
    lesson: TrainingSet, model: Corrected, answers: _Answers, column: int | None, share: float = 1
) -> tuple[Posterior, np.ndarray, bool]:
    """The process of one class, or of all, with `share` of its prior's variance.

    Also return the answers' held-out logits, and whether they seem a fair sample.
    """
    (rows, y, _), config = answers, model.config
    said = _predictions(model, rows, column)
    surplus = surplus_of_mistakes(y, said, model.given, config)
    if (extra := _counterexamples(lesson, model, answers, said, column)) is not None:
        rows = Representation.join([rows, extra])
        said = _predictions(model, rows, column)
        y = np.append(y, said.classes[len(y) :])
    prior, inputs = model.process(rows, column)
    prior = replace(prior.scaled(share), weight_variances=(kept := share * prior.weight_variances))
    if surplus:
        prior, inputs = with_nuisance(prior, inputs, said, surplus, config)
    if extra is not None:  # pseudo-labels have no noise, so they must not vouch for a larger amplitude
        config = replace(config, most_amplitude=prior.total)
    fit, held_out = fit_posterior(prior, inputs, y, config)
    fit = replace(fit, prior=replace(fit.prior, weight_variances=kept), weights=fit.weights[:, : len(kept)])
    return fit, held_out[: len(answers.y)], surplus < 0.5 and extra is None


def _retrained(
    lesson: TrainingSet, answers: _Answers, held_out: np.ndarray, prior: Prior, config: Configuration
) -> Retrained | None:
    if lesson.source_sample is None or len(answers.y) < config.retraining_answers:
        return None
    some = np.sort(np.random.default_rng(0).permutation(len(answers.y))[: config.most_answers])
    return retrain(lesson.source_sample, (answers.rows.features[some], answers.y[some]), held_out[some], prior, config)


def _counterexamples(
    lesson: TrainingSet, model: Corrected, answers: _Answers, said: Predictions, column: int | None
) -> Representation | None:
    """The unanswered rows that balance a list of members or of mistakes, if the answers hold one."""
    (rows, y, rounds), config, listed = answers, model.config, None
    share = share_of_listed_mistakes(y, said, model.given, config)
    members = listed_members(y, rounds, said, config)
    if (y[members].max(initial=0) if column is None else column) >= model.n_known:
        members &= members.all()  # pseudo-labels would hide a new class, so any other answer ends them
    if members.any() and (column is None or y[members][0]):
        listed, share = int(y[members][0]), members.mean() ** 2
    if not (n := min(int(share * config.counterexamples * len(y)), config.most_counterexamples)):
        return None
    free = np.flatnonzero(~np.isin(lesson.sample_rows, lesson.answers.rows))
    if not len(pool := lesson.sample[free[:: 1 + len(free) // config.scored_rows[-1]]]):
        return None
    predicted = _predictions(model, pool, column)
    chosen = choose_counterexamples(rows, said, pool, predicted, listed, n, config)
    return model.scored(pool[chosen]) if len(chosen) else None


def _predictions(model: Corrected, rows: Representation, column: int | None) -> Predictions:
    """Of the classes that true classes teach, or of whether a row is in one class."""
    logits, scores = model.decide(rows)
    classes, proba = scores.argmax(axis=1), softmax(model.beliefs(rows, logits))
    if column is None:
        return Predictions(classes, proba[:, model.in_overall])
    return Predictions((classes == column).astype(int), np.column_stack([1 - proba[:, column], proba[:, column]]))


def _with_thresholds(
    lesson: TrainingSet, answered: Representation, before: Corrected, model: Corrected, held_out: dict[int, np.ndarray]
) -> Corrected:
    """`before` has no yes/no answers. For each class with a threshold, `held_out` has its answered rows' log-odds."""
    if not held_out:
        return model
    config, every = model.config, -(-len(lesson.sample) // model.config.scored_rows[-1])
    sample, sample_rows = before.scored(lesson.sample[::every]), lesson.sample_rows[::every]
    weight, bias = lesson.sample_weight * every, before.decision_bias
    earlier = np.concatenate([before.logits(answered), before.logits(sample)]) + bias
    # An answered row's own class has its held-out score, so only another focus class needs the new logits there.
    rivals = model if len(held_out.keys() | model.focus.keys()) > 1 else before
    logits = np.concatenate([rivals.logits(answered), model.logits(sample)])
    tuned, margins, had = bias.copy(), np.zeros(len(bias)), earlier.argmax(axis=1)
    for column, scores in held_out.items():
        at, (rows, member, _) = lesson.positions(column), lesson.answers.about(column)
        rest = len(answered) + np.flatnonzero(~np.isin(sample_rows, rows))
        both, estimated = np.concatenate([at, rest]), log_odds(logits[rest], column)
        others = logits[both].astype(float)
        others[:, column] = -np.inf
        others = log_softmax(others)
        rival = (others + bias).argmax(axis=1)
        rival_log_share = others[np.arange(len(both)), rival]
        aim, moved = lesson.aims.get(column), model.prior_of(column).interpolation
        if aim is None and model.in_overall[column]:
            margins[column] = hysteresis(moved, len(at), config)
        lead = np.concatenate([scores, estimated]) - rival_log_share - bias[rival] + bias[column]
        outcomes = Outcomes(
            lead + np.where(had[both] == column, 1, -1) * margins[column],
            np.concatenate([member, sigmoid(estimated)]),
            np.concatenate([np.ones(len(at)), np.full(len(rest), weight)]),
            rival,
            np.exp(rival_log_share),
            earlier[both, column] - earlier[both, rival],
        )
        tuned[column] += best_bias(outcomes, aim, moved, len(at), len(bias), config)
    return replace(model, decision_bias=tuned, earlier_bias=bias, hysteresis=margins if margins.any() else None)
