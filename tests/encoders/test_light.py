"""The encoders that need no torch."""

import json

import numpy as np
import pytest
from PIL import Image

from shoreup.encoders import choose_encoder, restore_encoder
from shoreup.errors import ShoreupError
from shoreup.readers import read_items

SOURCE = (
    "id,size,colour,flat,label\na,1,red,5,x\nb,2,Red,5,x\nc,3,blue,5,y\nd,,blue,5,y\ne,4,,5,y\nf,5,,5,x\ng,6,red,5,x\n"
)


@pytest.fixture
def table(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return read_items(tmp_path / name)

    return write


def test_numbers_categories_and_gaps(table):
    source = table(SOURCE)
    vectors, problems = choose_encoder(source).encode(source)
    size, gap, empty, blue, red, flat = vectors.T
    assert not problems
    assert (np.diff(size[[0, 1, 2, 3, 4, 5, 6]]) > 0).all()
    assert size[3] == 0
    assert [np.flatnonzero(column).tolist() for column in (gap, empty, blue, red, flat)] == [
        [3],
        [4, 5],
        [2, 3],
        [0, 1, 6],
        [],
    ]


def test_a_restored_encoder_finds_columns_by_name_and_takes_rows_alone(table):
    source = table(SOURCE)
    encoder = choose_encoder(source)
    restored = restore_encoder(json.loads(json.dumps(encoder.spec(), allow_nan=False)))
    vectors, problems = restored.encode(table("Colour;extra;FLAT;Size\nBLUE;9;5,0;3,0\ngreen;9;5;n/a\n"))
    assert not problems
    assert np.array_equal(vectors[0], encoder.encode(source)[0][2])
    assert vectors[1].tolist() == [0, 1, 0, 0, 0, 0]
    with pytest.raises(ShoreupError, match="lacks the column 'size'"):
        restored.encode(table("colour,flat\nred,5\n"))


def test_a_word_among_numbers_sets_its_row_aside(table):
    source, target = table(SOURCE), table("id,size,colour,flat\np,1,red,5\nq,about 3,red,5\nr,inf,red,5\n", "t.csv")
    vectors, problems = choose_encoder(source, target).encode(target)
    assert [(problem.row, problem.id) for problem in problems] == [(1, "q"), (2, "r")]
    assert "'about 3'" in problems[0].reason
    assert vectors[0].any()
    assert not vectors[1:].any()


def test_nothing_that_gives_the_label_away_is_a_feature(table):
    source = table("row,size,label\n" + "".join(f"{row},{row % 7},{row // 15}\n" for row in range(30)))
    target = table("row,size,label,truth\n0,3,0,0\n0,3,1,1\n", "target.csv")
    encoder = choose_encoder(source, target)
    assert [column["name"] for column in encoder.spec()["columns"]] == ["size"]
    assert len(encoder.notes) == 2


def test_texts_under_another_name_are_not_taken_for_categories(table):
    with pytest.raises(ShoreupError, match="--text-column 'review'"):
        choose_encoder(table("stars,review,label\n1,it was not good,a\n5,it was very good,b\n"))


def test_inputs_of_two_kinds_are_refused(table):
    with pytest.raises(ShoreupError, match=r"read as table.*as text"):
        choose_encoder(table(SOURCE), table("text\nhello\n", "texts.csv"))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("fault", [np.nan, -np.inf])
def test_a_nan_row_is_named_and_the_ids_stay_aligned(tmp_path, dtype, fault):
    X = np.array([[10] * 768, [fault] + [1] * 767, [0] * 768], dtype)
    np.savez(tmp_path / "a.npz", X=X, id=["a", "b", "c"])
    items = read_items(tmp_path / "a.npz")
    encoder = choose_encoder(items)
    vectors, problems = encoder.encode(items)
    assert [(problem.row, problem.id) for problem in problems] == [(1, "b")]
    assert vectors[:, 0].tolist() == [10, 0, 0]
    assert np.array_equal(items.content, X, equal_nan=True)
    assert np.shares_memory(encoder.encode(items[:1])[0], items.content)


def test_embeddings_of_another_width_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((2, 3)))
    np.save(tmp_path / "b.npy", np.ones((2, 4)))
    with pytest.raises(ShoreupError, match="4 columns, and the other embeddings have 3"):
        choose_encoder(read_items(tmp_path / "a.npy"), read_items(tmp_path / "b.npy"))


def test_broken_images_are_listed_and_the_rest_embedded(tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)).save(tmp_path / "good.jpg")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "truncated.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:900])
    items = read_items(tmp_path)
    vectors, problems = choose_encoder(items, name="pixels").encode(items)
    assert [problem.id for problem in problems] == ["empty.jpg", "truncated.jpg"]
    assert vectors.mean(axis=1) == pytest.approx([0, 0.5, 0], abs=0.02)


def test_an_encoder_from_a_later_release_is_refused():
    with pytest.raises(ShoreupError, match="Upgrade"):
        restore_encoder({"type": "audio"})
