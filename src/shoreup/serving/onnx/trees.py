"""Trees as ONNX's own operator, which gives each tree's leaf and the sum of the leaves' values in one walk."""

from typing import Any

import numpy as np
import spox.opset.ai.onnx.ml.v3 as ml

from shoreup.numerics.forests import Trees
from shoreup.serving.onnx.traced import Traced


class _Leaves(Traced):
    total: Traced


@Trees.leaves.register(Traced)
def _leaves(trees: Trees, X: Traced) -> Any:
    nodes, values, n_classes = np.arange(len(trees.features)), trees.values.tocoo(), trees.values.shape[1]
    tree, is_leaf = np.searchsorted(trees.roots, nodes, side="right") - 1, trees.children[:, 0] == nodes
    own = nodes - trees.roots[tree]
    below = np.where(is_leaf[:, None], 0, own[trees.children])
    # After the classes comes one more output for each tree, which is the number of its leaf.
    weighted = np.concatenate([values.row, nodes[is_leaf]])
    order = np.argsort(weighted, kind="stable")
    outputs = ml.tree_ensemble_regressor(
        X.astype(np.float32).var,
        n_targets=n_classes + len(trees.roots),
        nodes_treeids=tree.tolist(),
        nodes_nodeids=own.tolist(),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=trees.features.tolist(),
        nodes_values=trees.thresholds.tolist(),
        nodes_truenodeids=below[:, 0].tolist(),
        nodes_falsenodeids=below[:, 1].tolist(),
        target_treeids=tree[weighted[order]].tolist(),
        target_nodeids=own[weighted[order]].tolist(),
        target_ids=np.concatenate([values.col, n_classes + tree[is_leaf]])[order].tolist(),
        target_weights=np.concatenate([values.data, own[is_leaf]])[order].tolist(),
    )
    leaves = _Leaves((Traced(outputs)[:, n_classes:].astype(np.int32) + trees.roots).var)
    leaves.total = Traced(outputs)[:, :n_classes]
    return leaves


@Trees.total.register(_Leaves)
def _total(trees: Trees, leaves: _Leaves) -> Any:
    return leaves.total
