"""How well each candidate encoder carries a classifier from a source to a target, and at what cost.

    python benchmarks/encoder_choice.py SOURCE TARGET --encoder NAME --encoder NAME [--group-pattern REGEX]

Both inputs need labels. A logistic regression learns from 10 source items a class, and then also from half the groups
among 20 target items a class. It is scored on the other half, over 10 such splits.
"""

import argparse
import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit
from sklearn.preprocessing import normalize

from shoreup.encoders import choose_encoder
from shoreup.readers import Items, read_items


def sample(items: Items, per_class: int) -> Items:
    labels, rng = items.require_labels(), np.random.default_rng(0)
    return items[np.concatenate([rng.permutation(np.flatnonzero(labels == c))[:per_class] for c in np.unique(labels)])]


def measure(name: str, source: Items, target: Items) -> str:
    encoder = choose_encoder(source, target, name=name)
    encoder.encode(source[:2])
    start = time.process_time()
    vectors = [encoder.encode(items)[0] for items in (source, target)]
    cost = (time.process_time() - start) / (len(source) + len(target))
    X_source, X_target = (normalize(X - X.mean(axis=0)) for X in vectors)
    y_source, y_target = source.require_labels(), target.require_labels()
    groups = target.digests() if target.groups is None else target.groups

    before = LogisticRegression(C=10, max_iter=500).fit(X_source, y_source).score(X_target, y_target)
    after = []
    for taught, held in GroupShuffleSplit(10, test_size=0.5, random_state=0).split(X_target, groups=groups):
        X, y = np.vstack([X_source, X_target[taught]]), np.concatenate([y_source, y_target[taught]])
        after.append(LogisticRegression(C=10, max_iter=500).fit(X, y).score(X_target[held], y_target[held]))
    return f"{name}: source only {before:.1%}, with target labels {np.mean(after):.1%}, {1000 * cost:.1f} CPU ms each"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--encoder", action="append", required=True)
    parser.add_argument("--group-pattern")
    arguments = parser.parse_args()
    source = sample(read_items(arguments.source), 10)
    target = sample(read_items(arguments.target, group_pattern=arguments.group_pattern), 20)
    for name in arguments.encoder:
        print(measure(name, source, target), flush=True)


if __name__ == "__main__":
    main()
