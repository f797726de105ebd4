"""Fit the conventional experts on the source, with scikit-learn and LightGBM, and keep them as arrays."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.extmath import randomized_svd

from shoreup.models.ensemble.experts import Boosting, Forest, Linear, Terms
from shoreup.numerics.forests import Trees, round_down

TREES = 100
MOST_LEAVES = 4096
CELL_SHARE = 0.01  # of the source: a smaller node of a tree is not told apart by the kernel
SMOOTHING = 0.04
MOST_ROUNDS = 300
_STOPPING = {"early_stopping_round": 10, "early_stopping_min_delta": 5e-4}
MOST_TERMS = 1 << 14
ROUNDING = 1e-4  # of the largest singular value; a smaller one is rounding error, which scaling would blow up
MARGIN_TO_LOGIT = 4.0


def fit_terms(source: csr_array, target: csr_array, dimensions: int, seed: int) -> Terms:
    """The components are the target's, since answers are about its items."""
    both = vstack([source, target], format="csr")
    documents = np.bincount(both.indices, minlength=both.shape[1])
    columns = np.sort(np.argsort(-documents, kind="stable")[: np.clip(np.count_nonzero(documents), 1, MOST_TERMS)])
    counts = bool((both.data >= 0).all() and (both.data % 1 == 0).all())
    weights = 1 + np.log((1 + both.shape[0]) / (1 + documents[columns])) if counts else np.ones(len(columns))
    terms = Terms(columns, weights.astype(np.float32), counts, np.empty(0))
    rows = terms.weighted(target if target.shape[0] >= 2 * dimensions else both[-4 * dimensions :])
    _, values, components = randomized_svd(rows, min(dimensions, *rows.shape), n_iter=2, random_state=seed)
    components = components[values >= ROUNDING * values[0]]
    return Terms(columns, terms.weights, counts, np.ascontiguousarray(components.T))


def fit_linear(X: np.ndarray | csr_array, y: np.ndarray, C: float, **options: Any) -> Linear:
    """A logistic regression. On sparse rows it is a support vector machine, which is much quicker there."""
    sparse = not isinstance(X, np.ndarray)
    model = LinearSVC(tol=1e-2, random_state=0) if sparse else LogisticRegression(C=C, max_iter=200, **options)
    with warnings.catch_warnings(action="ignore"):  # of few rows to a class, or a last digit that has not settled
        model.fit(X, y)
    weights, bias = model.coef_.T, model.intercept_
    if len(bias) == 1:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    factor = MARGIN_TO_LOGIT if sparse else 1
    return Linear(np.ascontiguousarray(factor * weights, np.float32), (factor * bias).astype(np.float32))


def fit_forest(X: np.ndarray, y: np.ndarray, seed: int, trees: int = TREES) -> Forest:
    """Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), grown one by one to bound the memory."""
    tried = min(max(-(-X.shape[1] // 3), 3), 3 * int(np.sqrt(X.shape[1])) + 1, X.shape[1])
    most_leaves, X = MOST_LEAVES if len(y) > 4 * MOST_LEAVES else None, np.asfortranarray(X)
    model = ExtraTreeClassifier(max_features=tried, max_leaf_nodes=most_leaves)
    parts, values, cells, importances = [], [], [], np.zeros(X.shape[1])
    for state in np.random.default_rng(seed).integers(2**31, size=trees).tolist():
        with warnings.catch_warnings(action="ignore"):  # of many classes in few rows
            tree = model.set_params(random_state=state).fit(X, y, check_input=False).tree_
        children, leaf = np.column_stack([tree.children_left, tree.children_right]), tree.children_left < 0
        parts.append((tree.feature, tree.threshold, children))
        values.append(csr_array(tree.value[:, 0] * leaf[:, None]))
        importances += model.feature_importances_
        above, small = np.arange(len(leaf)), np.flatnonzero(~leaf & (tree.n_node_samples <= CELL_SHARE * len(y)))
        above[children[small]] = small[:, None]
        while not np.array_equal(above, above := above[above]):
            pass
        cells.append(above)
    joined = _joined(parts, vstack(values))
    numbers = np.unique(
        np.concatenate([c + root for c, root in zip(cells, joined.roots, strict=True)]), return_inverse=True
    )
    levels = np.column_stack([numbers[1], np.arange(len(numbers[1]))]).astype(np.int32)
    return Forest(joined, levels, importances / trees, SMOOTHING)


def fit_boosting(X: np.ndarray, y: np.ndarray, stop: int | tuple[np.ndarray, np.ndarray], seed: int) -> Boosting:
    """Gradient-boosted trees. `stop` is the number of trees, or held-out rows to stop by."""
    import lightgbm  # only tables need it

    options = _boosting_options(X, int(y.max()) + 1) | {"seed": seed}
    data = lightgbm.Dataset(X, y)
    if isinstance(stop, int):
        return Boosting(as_trees(lightgbm.train(options, data, -(-stop // options["num_class"]))))
    return Boosting(as_trees(lightgbm.train(options | _STOPPING, data, MOST_ROUNDS, [data.create_valid(*stop)])))


def grow_weighted(X: np.ndarray, y: np.ndarray, weights: np.ndarray, n_classes: int, rounds: int) -> Any:
    """A LightGBM model of few, long steps, for a round's budget of time."""
    import lightgbm

    options = _boosting_options(X, n_classes) | {"learning_rate": 0.25, "max_bin": 63, "min_data_in_leaf": 5}
    return lightgbm.train(options, lightgbm.Dataset(X, y, weight=weights), rounds)


def _boosting_options(X: np.ndarray, n_classes: int) -> dict[str, Any]:
    each = n_classes if n_classes > 2 else 1
    options = {"objective": "multiclass" if each > 1 else "binary", "num_class": each, "lambda_l2": 1.0}
    options |= {"num_leaves": 15 if len(X) < 20_000 else 63, "min_data_in_leaf": 10, "max_bin": 127}
    options |= {"feature_fraction": min(0.7, 200 / X.shape[1]) if X.shape[1] > 8 else 1.0, "feature_pre_filter": False}
    return options | {"num_threads": 1, "force_col_wise": True, "verbosity": -1}


def as_trees(model: Any) -> Trees:
    """Of a LightGBM model. Their total is the logits."""
    each = model.num_model_per_iteration()
    trees, leaves = zip(*(_flattened(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]), strict=True)
    signs = csr_array(np.eye(each) if each > 1 else [[-0.5, 0.5]])
    classes = np.repeat(np.arange(len(trees)) % each, list(map(len, leaves)))
    return _joined(trees, signs[classes] * np.concatenate(leaves)[:, None])


Tree = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, thresholds and children, which are −1 for a leaf


def _flattened(root: dict[str, Any]) -> tuple[Tree, np.ndarray]:
    nodes, children = [root], []
    for node in nodes:
        children.append((-1, -1) if "leaf_value" in node else (len(nodes), len(nodes) + 1))
        nodes += [] if "leaf_value" in node else [node["left_child"], node["right_child"]]
    features, thresholds, values = (
        np.array([node.get(key, 0) for node in nodes]) for key in ("split_feature", "threshold", "leaf_value")
    )
    return (features, thresholds, np.array(children)), values


def _joined(trees: Sequence[Tree], values: Any) -> Trees:
    features, thresholds, children = zip(*trees, strict=True)
    sizes = list(map(len, features))
    roots, below = np.cumsum([0, *sizes[:-1]]), np.concatenate(children)
    below = np.where(below < 0, np.arange(len(below))[:, None], below + np.repeat(roots, sizes)[:, None])
    return Trees(
        roots.astype(np.int32),
        np.concatenate(features).clip(0).astype(np.int32),
        round_down(np.concatenate(thresholds)),
        below.astype(np.int32),
        csr_array(values, dtype=np.float32),
    )
