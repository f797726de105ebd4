import lzma
import os
from pathlib import Path

import pytest
from PIL import Image

from shoreup import ShoreupError
from shoreup.bench import dataset_tasks
from shoreup.bench.datasets import DATASETS

LISTS = os.environ.get("SHOREUP_IMAGE_LISTS")


def lay_out(root, paths):
    """Each class's images are links to one small picture."""
    first = {}
    for path in (root / path for path in paths):
        if path.parent in first:
            path.hardlink_to(first[path.parent])
        else:
            path.parent.mkdir(parents=True)
            Image.new("RGB", (4, 4)).save(first.setdefault(path.parent, path))


@pytest.mark.parametrize(
    ("name", "folders", "count", "last", "batch"),
    [
        ("office-home", [f"OfficeHome/{d}" for d in ("Art", "Clipart", "Product", "Real World")], 12, "Rw-Pr", None),
        ("office-31", ["amazon/images", "dslr/images", "webcam/images"], 6, "W-D", None),
        ("visda-2017", ["train", "validation"], 1, "S-R", 100),
    ],
)
def test_layouts(name, folders, count, last, batch, tmp_path):
    lay_out(tmp_path, [f"{folder}/{label}/1.jpg" for folder in folders for label in ("bike", "mug")])
    tasks = dataset_tasks(name, tmp_path)
    assert (len(tasks), tasks[-1].name, tasks[-1].batch) == (count, last, batch)
    assert len({(task.source, task.target) for task in tasks}) == count
    assert [items.labels.tolist() for items in tasks[-1].read()] == [["bike", "mug"]] * 2


def test_domainnet_is_cut_to_its_126_classes_and_a_task_needs_only_its_own_domains(tmp_path):
    classes = DATASETS["domainnet-126"].classes
    assert list(DATASETS["domainnet-126"].pairs) == ["cl-pt", "cl-rl", "cl-sk", "sk-cl", "sk-pt", "sk-rl"]
    lay_out(tmp_path, [f"{domain}/{label}/1.jpg" for domain in ("clipart", "sketch") for label in (*classes, "angel")])
    (task,) = dataset_tasks("domainnet-126", tmp_path, ["CL-SK"])
    assert [len(set(items.labels)) for items in task.read()] == [126, 126]
    (tmp_path / "sketch/zebra/1.jpg").unlink()
    with pytest.raises(ShoreupError, match="lacks the classes 'zebra'"):
        task.read()
    with pytest.raises(ShoreupError, match="no folder named 'painting'"):
        dataset_tasks("domainnet-126", tmp_path)


@pytest.mark.skipif(not LISTS, reason="SHOREUP_IMAGE_LISTS names no folder of SSDA_MME's lists, as SET-DOMAIN.txt.xz")
@pytest.mark.parametrize(
    ("name", "prefix", "classes"), [("office-home",) * 2 + (65,), ("domainnet-126", "domainnet126", 126)]
)
def test_the_published_lists(name, prefix, classes, tmp_path):
    listed = {}
    for file in Path(LISTS).glob(f"{prefix}-*.txt.xz"):
        numbers = dict(line.rsplit(" ", 1) for line in lzma.decompress(file.read_bytes()).decode().splitlines())
        lay_out(tmp_path, numbers)
        listed |= numbers
    found = {items.path: items for task in dataset_tasks(name, tmp_path)[:3] for items in task.read()}
    labels = {
        f"{path.name}/{i}": y for path, items in found.items() for i, y in zip(items.ids, items.labels, strict=True)
    }
    assert labels.keys() == listed.keys()
    assert len({(labels[path], number) for path, number in listed.items()}) == len(set(labels.values())) == classes
