"""The default's tuned constants. A base is stored with its own, so a later release's cannot change its models."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Configuration:
    version: int = 2  # rises when the code would fit another correction from the same constants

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
    noise_share: float = 0.04  # for what is peculiar to one row
    kernel_sharpness: float = 0.6
    trust_variance: float = 0.5  # of the factor on the pool's logits
    weight_variance: float = 0.15  # of each expert's weight
    calm_variance: float = 0.15  # the factor on those two when there is no shift

    # Fitting it
    prior_strength: float = 3.0  # of the amplitudes, in answers
    few_answers: int = 25  # true classes, below which the prior amplitude shrinks
    handicap: float = 2.0  # in nats, of an amplitude that is larger than expected
    evidence_steps: int = 3
    inflation: float = 0.8  # of the evidence for an amplitude, times its square root
    mistakes: float = 0.001  # the share of answers that are expected to be wrong
    least_agreement: tuple[float, float] = (0.45, 0.1)  # of that expected, of our base and of the user's model
    counterexamples: int = 7  # for each answer in a list of mistakes or of members
    most_counterexamples: int = 1200
    temperature: float = 0.8  # the factor on the logits that a large amplitude is expected to need
    temperature_spread: float = 0.25

    # Deciding
    largest_bias: float = 12.0  # a small class wins up to the square root of this sooner than the largest
    member_deficit: float = 0.7  # how much lower than an answered member a new one scores
    inertia: float = 0.002  # the F1 that a focus class's bias of 1 must be expected to gain
    inertia_answers: int = 120  # below which that grows
    harm_price: float = 6.0  # points of a focus class's F1 that one point of another class's recall is worth
    least_harm_share: float = 0.4  # of that price, which falls with the amplitude
    second_opinion: float = 0.75  # the experts' weight beside the user's model, in its diagnosis

    # Asking
    search_share: float = 0.18  # of a focus class's questions, for members that the model does not suspect
    most_search_share: float = 0.6
    scarce: float = 1 / 16  # the share of yeses below which the search widens
    doubt_power: float = 3.0  # with no focus, a row counts by up to this power of p(1 − p)
    overall_search_share: float = 0.05  # with no focus
