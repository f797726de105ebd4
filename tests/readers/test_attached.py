import numpy as np
import pytest

from shoreup.errors import ShoreupError
from shoreup.readers import read_features, read_items, read_predictions


@pytest.fixture
def items(tmp_path):
    (tmp_path / "target.csv").write_text("id,text\n007,a\n7,b\n")
    return read_items(tmp_path / "target.csv")


def predictions(items, text, classes=None):
    path = items.path.with_name("predictions.csv")
    path.write_text(text)
    return read_predictions(path, items, classes)


@pytest.mark.parametrize(
    "text",
    [
        "id,water,desert,clouds\n7,0.1,0.2,0.7\nother,1,0,0\n007,0.5,0.5,0\n",
        "ID;Water;Desert;Clouds\n007;0,5;0,5;0\n7;10%;20%;70%\n",
        "id,label,probability,p_water,p_desert,p_clouds\n007,water,0.5,0.5,0.5,0\n7,clouds,0.7,0.1,0.2,0.7\n",
        "water,desert,clouds\n0.5,0.5,0\n0.1,0.2,0.7\n",
    ],
)
def test_rows_are_matched_by_id_and_columns_by_name(items, text):
    found = predictions(items, text, ["clouds", "desert", "water"])
    assert found.classes == ["clouds", "desert", "water"]
    np.testing.assert_allclose(found.probabilities, [[0, 0.5, 0.5], [0.7, 0.2, 0.1]], atol=1e-6)


def test_numbered_classes_are_not_taken_in_sort_order(items):
    names = [str(number) for number in range(12)]
    rows = [["id", *names], ["007", *map(str, np.eye(12)[2])], ["7", *map(str, np.eye(12)[10])]]
    found = predictions(items, "\n".join(map(",".join, rows)), sorted(names))
    assert [found.classes[column] for column in found.probabilities.argmax(axis=1)] == ["2", "10"]


def test_the_winner_and_its_score_are_enough_for_two_classes(items):
    text = "id,label,score\n007,spam,0.9\n7,ham,0.8\n"
    found = predictions(items, text)
    assert found.classes == ["ham", "spam"]
    np.testing.assert_allclose(found.probabilities, [[0.1, 0.9], [0.8, 0.2]], atol=1e-6)
    with pytest.raises(ShoreupError, match="one column for each class"):
        predictions(items, text, ["ham", "spam", "eggs"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\n007,2.5,-1\n7,0,1\n", "row 2, column 'a'.*softmax"),
        ("id,a,b\n007,0.5,0.5\n7,,1\n", "row 3, column 'a'"),
        ("id,a,b\n007,0.5,0.5\n7,0.1,0.1\n", "row 3: the probabilities add up to 0.2"),
        ("id,a,b\n7,0.5,0.5\n", "no row for 1 of the items.*'007'"),
        ("id,a,c\n007,1,0\n7,0,1\n", "no column: 'b'.*no class: 'c'"),
        ("id,label,score\n007,a,0.9\n7,b,0.1\n", "may belong to the other class"),
        ("a,b\n1,0\n", "1 rows and no ids"),
    ],
)
def test_a_fault_in_predictions_is_named(items, text, message):
    with pytest.raises(ShoreupError, match=message):
        predictions(items, text, ["a", "b"])


def test_features_come_in_the_items_order(items, tmp_path):
    np.savez(tmp_path / "f.npz", X=[[3.0, 4], [9, 9], [1, 2]], id=["7", "other", "007"])
    np.save(tmp_path / "f.npy", [[1.0, 2], [3, 4]])
    (tmp_path / "f.csv").write_text("id,0,1\n7,3,4\n007,1,2\n")
    for name in ("f.npz", "f.npy", "f.csv"):
        features = read_features(tmp_path / name, items)
        assert (features.kind, features.ids, features.content.tolist()) == ("embeddings", items.ids, [[1, 2], [3, 4]])


@pytest.mark.parametrize("classes", [None, ["a", "b"]])
@pytest.mark.parametrize("cells", [("checked", "fine"), ("", "see 2"), ("", ""), ("3", "41"), ("0.5", "0.4")])
def test_an_extra_column_is_left_out_and_named(items, classes, cells):
    found = predictions(items, "id,a,extra,b\n007,0.9,{},0.1\n7,0.2,{},0.8\n".format(*cells), classes)
    assert found.classes == ["a", "b"]
    np.testing.assert_allclose(found.probabilities, [[0.9, 0.1], [0.2, 0.8]], atol=1e-6)
    assert "'extra'" in found.notes[0]


def test_remarks_beside_the_winner_and_a_class_too_many(items):
    assert predictions(items, "id,label,score,note,by\n007,a,0.9,x,p\n7,b,0.8,,q\n").classes == ["a", "b"]
    with pytest.raises(ShoreupError, match="no class: 'c'"):
        predictions(items, "id,a,b,c\n007,0.5,0.4,0.1\n7,0.2,0.7,0.1\n", ["a", "b"])
