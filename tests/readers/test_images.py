import numpy as np
import pytest
from PIL import Image

from shoreup.errors import ShoreupError
from shoreup.readers import open_image, read_items


def make(folder, *names):
    for shade, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4), (shade * 20, 0, 0)).save(folder / name, "PNG")
    return folder


def test_a_folder_with_stray_files(tmp_path):
    make(tmp_path, "cat/a b#1+é.jpg", "dog/b.PNG", "dog/._b.PNG", ".cache/c.png", "__MACOSX/d.png", "_unlabeled/e.png")
    (tmp_path / "cat" / "notes.txt").touch()
    items = read_items(tmp_path)
    assert items.ids == ["_unlabeled/e.png", "cat/a b#1+é.jpg", "dog/b.PNG"]
    assert items.labels.tolist() == ["", "cat", "dog"]
    assert "cat/notes.txt" in items.notes[0]
    assert open_image(items.show(1)["path"]).size == (4, 4)


@pytest.mark.parametrize("wrappers", [("images",) * 3, ("train", "train", "test"), ("a/b",) * 3])
def test_classes_are_found_below_wrapper_folders(tmp_path, wrappers):
    names = [f"{wrapper}/{name}/1.png" for wrapper, name in zip(wrappers, ("bike", "mug", "pen"), strict=True)]
    items = read_items(make(tmp_path, "preview.png", *names))
    assert sorted(items.require_labels()) == ["", "bike", "mug", "pen"]


def test_a_flat_folder_is_a_target_and_never_a_source_of_one_class(tmp_path):
    items = read_items(make(tmp_path, "images/1.png", "images/2.png"))
    assert (len(items), items.labels) == (2, None)
    with pytest.raises(ShoreupError, match="folder of its own"):
        items.require_labels()


def test_a_link_back_to_the_folder_adds_nothing(tmp_path):
    try:
        (make(tmp_path, "cat/1.png") / "cat" / "loop").symlink_to(tmp_path)
    except OSError:
        pytest.skip("this system does not allow links")
    assert read_items(tmp_path).ids == ["cat/1.png"]


def test_groups_from_names_and_duplicates_from_bytes(tmp_path):
    make(tmp_path, "no_entry/s1_0.png", "no_entry/s1_1.png", "no_exit/s2_0.png")
    (tmp_path / "no_exit/copy.png").write_bytes((tmp_path / "no_entry/s1_0.png").read_bytes())
    items = read_items(tmp_path, group_pattern=r"(\w+)_")
    assert items.groups.tolist() == ["s1", "s1", "", "s2"]
    assert read_items(tmp_path, group_pattern="(.*)/").groups.tolist() == ["no_entry"] * 2 + ["no_exit"] * 2
    assert (items.digests() == items.digests()[0]).tolist() == [True, False, True, False]
    assert items[[3, 0]].ids == ["no_exit/s2_0.png", "no_entry/s1_0.png"]
    with pytest.raises(ShoreupError, match="not a regular expression"):
        read_items(tmp_path, group_pattern="*_")


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        ("Art/Exit Sign/a b.jpg 0\r\n\r\nArt/Bottle/c.jpg\t1\r\n", ["Exit Sign", "Bottle"]),
        ("Art\\Exit Sign\\a b.jpg way out\nArt\\Bottle\\c.jpg 007", ["way out", "007"]),
        ("Art/Exit Sign/a b.jpg\nArt/Bottle/c.jpg\n", None),
    ],
)
def test_a_list_in_a_folder_beside_its_images(tmp_path, lines, labels):
    make(tmp_path, "Art/Exit Sign/a b.jpg", "Art/Bottle/c.jpg")
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/art.txt").write_bytes(lines.encode())
    items = read_items(tmp_path / "lists/art.txt")
    assert items.ids == ["Art/Exit Sign/a b.jpg", "Art/Bottle/c.jpg"]
    assert (items.labels if labels is None else items.labels.tolist()) == labels
    assert open_image(items.content[1]).getpixel((0, 0)) == (20, 0, 0)


def test_numbers_stay_when_folders_are_not_classes(tmp_path):
    (make(tmp_path, "x/a.png", "x/b.png") / "list.txt").write_text("x/a.png 0\nx/b.png 1\n")
    assert read_items(tmp_path / "list.txt").labels.tolist() == ["0", "1"]
    (tmp_path / "list.txt").write_text("elsewhere/a.png 0\n")
    with pytest.raises(ShoreupError, match=r"elsewhere/a\.png"):
        read_items(tmp_path / "list.txt")


def test_a_table_of_paths(tmp_path):
    (make(tmp_path, "img/a.png") / "metadata.csv").write_text("file_name,label\nimg/a.png,cat\n")
    items = read_items(tmp_path / "metadata.csv")
    assert (items.kind, items.ids, items.labels.tolist()) == ("images", ["img/a.png"], ["cat"])


def test_an_image_opens_as_it_looks(tmp_path):
    grey = np.tile(np.linspace(0, 255, 48).astype(np.uint8), (32, 1))
    upright = Image.fromarray(grey)
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    upright.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    Image.fromarray(np.dstack([0 * grey] * 3 + [255 - grey])).save(tmp_path / "alpha.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(grey.astype(np.float32) / 255).save(tmp_path / "float.tif")
    for path in tmp_path.iterdir():
        assert np.abs(np.asarray(open_image(path), int) - grey[..., None]).max() <= 4, path.name


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 11000 11000 255 ")
    with pytest.raises(ShoreupError, match="more than 120,000,000 pixels"):
        open_image(tmp_path / "huge.pgm")
