"""NannyML's estimate of accuracy (CBPE) beside that of `shoreup check`, on the tables that `drift.py --frames` wrote.

CBPE calibrates on labelled data, and gets the project's whole reserve for that. shoreup gets none of those labels.
NannyML pins older libraries than shoreup needs, so run this in an environment of its own.
"""

import os
import sys
from pathlib import Path

import nannyml
import pandas as pd


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"true": str, "predicted": str})


def fitted(reference: pd.DataFrame) -> nannyml.CBPE:
    classes = list(reference.columns[2:])
    binary = len(classes) == 2
    return nannyml.CBPE(
        y_pred_proba=classes[1] if binary else {name: name for name in classes},
        y_pred="predicted",
        y_true="true",
        metrics=["accuracy"],
        problem_type="classification_binary" if binary else "classification_multiclass",
        chunk_number=1,
    ).fit(as_taken(reference))


def as_taken(frame: pd.DataFrame) -> pd.DataFrame:
    """With two classes, NannyML takes 0 and 1."""
    if len(frame.columns) > 4:
        return frame
    return frame.assign(**{name: (frame[name] == frame.columns[3]).astype(int) for name in ("true", "predicted")})


def main() -> None:
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"  # or it reports each call to its makers
    rows = []
    for path in sorted(Path(sys.argv[1]).glob("*-reserve.csv")):
        run, estimator = path.name.removesuffix("reserve.csv"), fitted(read(path))
        for other in set(path.parent.glob(f"{run}*.csv")) - {path}:
            frame = read(other)
            truth = (frame["true"] == frame["predicted"]).mean()
            own = sum(frame.loc[frame["predicted"] == name, name].sum() for name in frame.columns[2:]) / len(frame)
            theirs = estimator.estimate(as_taken(frame).drop(columns="true")).filter(period="analysis").to_df()
            errors = {"shoreup": abs(own - truth), "NannyML": abs(theirs["accuracy", "value"].mean() - truth)}
            rows.append({"job": run.split("-")[0], "data": other.stem.removeprefix(run), "accuracy": truth} | errors)
    print("The true accuracy, and the mean absolute error of each estimate, in points")
    for keys in (["job", "data"], ["data"]):
        print((100 * pd.DataFrame(rows).groupby(keys).mean(numeric_only=True)).round(1))


if __name__ == "__main__":
    main()
