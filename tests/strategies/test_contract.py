"""What every rule must do, with every model."""

import copy
from functools import cache

import numpy as np
import pytest
from shifted_blobs import blobs
from sklearn.linear_model import LogisticRegression

from shoreup import Learner, ShoreupError
from shoreup.models import MODELS
from shoreup.strategies import STRATEGIES, find_strategy
from shoreup.strategies.paper_code import PaperCode

DATA = blobs()
NEED_THE_SOURCE = {"duc", "isal", "paper", "paper-top", "paper-remedy", "paper-code"}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=[*STRATEGIES, "scikit-activeml"])
def name(request):
    return request.param


@pytest.fixture
def rule(name):
    if name == "scikit-activeml":
        pool = pytest.importorskip("skactiveml.pool")
        from shoreup.strategies.activeml import ActiveML

        return ActiveML(pool.UncertaintySampling())
    return PaperCode(trees=5) if name == "paper-code" else find_strategy(name)


@cache
def shared(model):
    return Learner(*DATA[:3], model=model)


def start(rule, model=None):
    learner = copy.deepcopy(shared(model or getattr(rule, "model", "default")))
    learner.strategy = rule
    return learner


def ask(learner, n, focus, labels=DATA.y_target):
    batch = learner.query(n, focus)
    assert len(set(batch.indices)) == len(batch) == len(batch.scores)
    assert np.isfinite(batch.scores).all()
    learner.teach_binary(batch.indices, batch.classes, labels[batch.indices] == batch.classes)
    return batch.indices.tolist()


@pytest.mark.parametrize("model", MODELS)
def test_each_round_brings_new_rows(rule, model):
    learner = start(rule, model)
    assert len({row for _ in range(3) for row in ask(learner, 7, "ant")}) == 21


def test_the_same_seed_gives_the_same_picks(rule):
    first, second = start(rule), start(rule)
    assert [ask(first, 5, "ant") for _ in range(2)] == [ask(second, 5, "ant") for _ in range(2)]


def test_several_classes_share_a_batch(rule):
    learner = start(rule)
    assert [len(ask(learner, n, ["ant", "bee", "cat"])) for n in (10, 2, 10)] == [10, 2, 10]


def test_a_small_pool_of_two_classes_is_used_up(rule):
    data = blobs((2, 9), source=4, target=5)
    data.X_source[:, 0] = data.X_target[:, 0] = 3
    data.X_target[0] = 0
    learner = Learner(*data[:3], strategy=rule)
    assert [len(ask(learner, n, 9, data.y_target)) for n in (1, 3, 6, 1)] == [1, 3, 1, 0]


@pytest.mark.parametrize("member", [False, True])
def test_it_goes_on_after_answers_that_are_all_alike(rule, member):
    learner = start(rule)
    learner.teach_binary(learner.query(6, "ant").indices, "ant", [member] * 6)
    assert len(ask(learner, 6, "ant")) == 6


@pytest.mark.parametrize("model", ["default", "paper"])
def test_true_classes_none_and_added_classes(rule, model):
    learner = start(rule, model)
    learner.add_class("dog")
    assert len(ask(learner, 4, "dog")) == 4
    learner.teach(np.arange(8), [*DATA.y_target[:6], "(none)", "dog"])
    assert min(ask(learner, 6, ["ant", "dog"])) >= 8


def test_copies_and_reserved_rows_are_not_asked_about(rule):
    X, y = np.repeat(DATA.X_target[:20], 3, axis=0), np.repeat(DATA.y_target[:20], 3)
    learner = Learner(*DATA[:2], X, strategy=rule, reserve=np.arange(15))
    originals = np.array(ask(learner, 7, "ant", y) + ask(learner, 7, "ant", y)) // 3
    assert len(set(originals)) == 14
    assert originals.min() >= 5


def test_without_a_source_it_works_or_says_so_at_once(name, rule):
    own = LogisticRegression().fit(*DATA[:2])
    learner = Learner(None, None, DATA.X_target, base=own, strategy=rule, model="default")
    if name in NEED_THE_SOURCE:
        with pytest.raises(ShoreupError, match="Give a labelled source"):
            learner.query(5, "ant")
    else:
        assert len(ask(learner, 5, "ant") + ask(learner, 5, "ant")) == 10
