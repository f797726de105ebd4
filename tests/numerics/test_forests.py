import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.tree import ExtraTreeRegressor

from shoreup.numerics import forests
from shoreup.numerics.forests import Trees, round_down


@pytest.mark.parametrize("dense_values", [0, forests.DENSE_VALUES])
@pytest.mark.parametrize("most_leaves", [1, 2, 8, 9, 16, 17, 32, 33])
def test_trees_of_any_size_end_in_scikit_learns_leaves(most_leaves, dense_values, monkeypatch):
    monkeypatch.setattr(forests, "DENSE_VALUES", dense_values)
    rng = np.random.default_rng(most_leaves)
    X, y = rng.normal(size=(200, 4)).astype(np.float32), rng.normal(size=(200, 2))
    sizes = [most_leaves, 1, *rng.integers(1, most_leaves + 1, 5).tolist()]
    fits = [ExtraTreeRegressor(max_leaf_nodes=max(n, 2), random_state=0).fit(X, y * (n > 1)) for n in sizes]
    parts, roots = [fit.tree_ for fit in fits], np.cumsum([0] + [fit.tree_.node_count for fit in fits[:-1]])
    children = [
        root + np.where(t.children_left < 0, np.arange(t.node_count), [t.children_left, t.children_right]).T
        for t, root in zip(parts, roots, strict=True)
    ]
    trees = Trees(
        roots,
        np.concatenate([t.feature for t in parts]).clip(0),
        round_down(np.concatenate([t.threshold for t in parts])),
        np.concatenate(children),
        csr_array(np.concatenate([t.value[..., 0] for t in parts])),
    )
    X[0, trees.features[0]] = trees.thresholds[0]
    for rows in X, X[:1]:
        leaves = trees.leaves(rows)
        np.testing.assert_array_equal(leaves, roots + np.column_stack([fit.apply(rows) for fit in fits]))
        np.testing.assert_allclose(trees.total(leaves), sum(fit.predict(rows) for fit in fits), atol=1e-9)
