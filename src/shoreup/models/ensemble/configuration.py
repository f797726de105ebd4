"""The default's tuned constants. A base is stored with its own, so a later release's cannot change its models."""

from dataclasses import dataclass
from math import inf

# For each version, what it added: the values with which an earlier version's base fits the correction that it did.
_BEFORE: dict[int, dict[str, object]] = {
    2: {"rivals_variance": 0.0, "learns_from_other_questions": True},
    3: {
        "noisy_answers": 0,
        "two_class_harm_share": 0.0,
        "temperature_powers": (1.0, 0.0),
        "hysteresis": (0.0, 0.0),
        "overall_hysteresis": 0.0,
        "harm_norm": inf,
        "most_certainty": 100.0,
    },
}


@dataclass(frozen=True)
class Configuration:
    version: int = 3  # rises when the code would fit another correction from the same constants

    # Features of a view
    whitening: float = 0.35  # each principal component is divided by this power of its singular value
    neighbour_weight: float = 0.04  # of each of a row's nearest anchors, beside 1 for the row
    class_means_share: float = 0.3  # of the aligned expert; the rest is a logistic regression
    sparse_dimensions: int = 384

    # Pooling under shift. Weights are beside 1 for the main view's aligned expert.
    table_weights: tuple[float, float, float] = (0.8, 0.6, 0.25)  # linear, forest, boosting
    skill_power: float = 1.25  # a table's expert counts by this power of the source's entropy that it explains
    linear_weight: float = 0.15  # on embeddings
    names_weight: float = 0.45
    correlation_power: float = 3.0  # another view's expert counts by this power of its correlation with the main one
    distillation_weight: float = 0.4  # for each view, up to 1
    distillation_penalty: float = 3.0
    error_factors: tuple[float, float] = (1.15, 0.92)  # on the errors that disagreement suggests: one view, several

    # The Gaussian process's prior
    table_amplitude: float = 2.0  # times a power of the source's odds of explained to unexplained entropy
    embedding_amplitude: float = 15.0
    odds_power: float = 1.5
    leaf_amplitudes: tuple[float, float] = (40.0, 16.0)  # times the forest's squared weight: no shift, shift
    most_amplitude: float = 150.0
    calm_amplitude: float = 0.006  # the least factor on the amplitude, when there is no shift
    calm_rows: float = 3.0  # that factor is this over the source's rows to a class
    unknown_shift: float = 0.45  # stands in for the shift when there is no source to compare with
    offset_share: float = 0.06  # of the amplitude, for a constant
    shifted_offset: float = 0.5  # its least amplitude under a shift, which mostly changes the class shares too
    noise_share: float = 0.1  # for what is peculiar to one row
    kernel_sharpness: float = 0.6
    most_certainty: float = 4.0  # how far below an even share the user's model can put a class, in nats
    trust_variance: float = 0.5  # of the factor on the pool's logits
    weight_variance: float = 0.15  # of each expert's weight
    calm_variance: float = 0.15  # the factor on those two when there is no shift

    # Fitting it
    prior_strength: float = 3.0  # of the amplitudes, in answers
    few_answers: int = 25  # true classes, below which the prior amplitude shrinks
    noisy_answers: int = 35  # so many more under a small amplitude
    handicap: float = 2.0  # in nats, of an amplitude that is larger than expected
    amplitude_step: float = 8.0  # between those that compete
    hopeless: float = 0.5  # once the evidence has fallen by so many nats, a still larger amplitude will not raise it
    evidence_steps: int = 3
    evidence_answers: int = 600  # the amplitudes are fitted on at most so many
    most_answers: int = 3000  # and the coefficients on the hardest, as the easy ones hardly move them
    rivals_variance: float = 0.6  # of that along an answer's direction: the evidence is then close to the exact one
    learns_from_other_questions: bool = False  # whether a yes for one focus class fits the process of another
    inflation: float = 0.8  # of the evidence for an amplitude, times its square root
    mistakes: float = 0.001  # the share of answers that are expected to be wrong
    temperature: float = 0.56  # the logits are expected to need a power of this, which peaks at a middling amplitude
    temperature_powers: tuple[float, float] = (0.5, 1.0)  # of the prior's interpolation, and of 1 less that
    temperature_spread: float = 0.25

    # Retraining boosted trees on a table
    retraining_rows: int = 2000  # of the source
    retraining_answers: int = 30  # the fewest true classes
    retraining_classes: int = 12  # the most, since each has its own trees
    retraining_rounds: int = 30
    most_answer_weight: float = 20.0  # in rows of the source; up to that, the answers weigh as much as all of those
    retraining_spread: float = 0.35  # of the prior on the trees' share, and on the log of the temperature
    least_retrained_weight: float = 0.15
    retraining_caution: float = 10.0  # over the number of answers, it adds to that
    retraining_smoothing: float = 0.003

    # Answers that are no fair sample
    doubt: float = 0.5  # the even probability that is mixed in, before counting mistakes
    tested_offset: float = 1.0  # the variance of the change of class shares that may explain those
    surplus_ramp: tuple[float, float] = (1.3, 3.3)  # in standard deviations, over which the nuisance terms come in
    list_ramps: tuple[tuple[float, float], ...] = ((1, 3), (-5, -2.5))  # in nats: for our base, for the user's model
    nuisance_variance: float = 3.0
    most_lead: float = 3.0
    least_agreement: tuple[float, float] = (0.45, 0.1)  # of that expected: of our base, of the user's model
    list_answers: tuple[int, int] = (5, 10)  # of one class that make a list: in all, and in a first round
    least_lead: float = 0.5  # of a quarter of that round; the model's own questions are closer to a boundary
    counterexamples: int = 7  # for each answer in a list
    most_counterexamples: int = 1200
    compared_answers: int = 500
    near_shares: tuple[float, float] = (0.05, 0.1)  # of the rows, nearest to a listed mistake or member, that follow it

    # Deciding
    scored_rows: tuple[int, int, int] = (200, 1000, 3000)  # of the pool: for each class, the least and the most
    bias_ranges: tuple[tuple[float, float, float], ...] = ((-2.5, 2.1, 0.25), (-10, 12.1, 0.25))  # for F1, for an aim
    blur: float = 0.5  # a row is counted as past a threshold by degrees, so that no single row decides
    overall_hysteresis: float = 0.2  # under a small amplitude, for the class that a row had before any answer
    hysteresis: tuple[float, float] = (0.35, 1.5)  # of a focus class: under a small amplitude, with hardly any answers
    largest_bias: float = 12.0  # a small class wins up to the square root of this sooner than the largest
    member_deficit: float = 0.7  # how much lower than an answered member a new one scores
    inertia: float = 0.003  # the F1 that a focus class's bias of 1 must be expected to gain
    inertia_answers: int = 120  # below which that grows
    harm_price: float = 7.0  # points of a focus class's F1 that one point of another class's recall is worth
    two_class_harm_share: float = 0.2  # of that price: of two classes, the F1 of one counts the other's errors too
    harm_norm: float = 2.0  # over the other classes
    least_harm_share: float = 0.3  # of that price, which falls with the amplitude
    second_opinion: float = 0.75  # the experts' weight beside the user's model, in its diagnosis

    # Asking
    search_share: float = 0.18  # of a focus class's questions, for members that the model does not suspect
    most_search_share: float = 0.6
    scarce: float = 1 / 16  # the share of yeses below which the search widens
    doubt_power: float = 3.0  # with no focus, a row counts by up to this power of p(1 − p)
    overall_search_share: float = 0.05  # with no focus
    members_power: float = 0.5  # a focus class's claim to a question falls by this power of its known members

    def __post_init__(self) -> None:
        for version, values in _BEFORE.items():
            vars(self).update(values if self.version < version else {})
