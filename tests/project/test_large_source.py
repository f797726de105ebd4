import numpy as np
import pytest
from projects import write_images

from shoreup import Learner, Project
from shoreup.encoders.pixels import Pixels


def test_no_more_of_a_source_is_embedded_than_the_model_uses(tmp_path, monkeypatch):
    source, target = write_images(tmp_path / "source", 60, 1), write_images(tmp_path / "target", 30, 2)
    (source / "_unlabeled").mkdir()
    for number, path in enumerate(sorted((source / "owl").iterdir())[4:]):
        path.rename(source / "_unlabeled" / path.name) if number < 2 else path.unlink()
    (source / "owl/broken.png").write_bytes(b"")
    embedded, real = [], Pixels._encode
    monkeypatch.setattr(Pixels, "_encode", lambda self, items: embedded.extend(items.content) or real(self, items))
    monkeypatch.setattr("shoreup.dataset.source.EMBEDDED_ROWS", 25)
    monkeypatch.setattr("shoreup.dataset.source._SMALL_CLASS", 0.55)

    project = Project.create(tmp_path / "project", source, target, encoder="pixels")
    used = sorted(path for path in embedded if path.startswith(str(source)))
    assert np.unique([path.split("/")[-2] for path in used], return_counts=True)[1].tolist() == [12, 12, 5]
    assert sorted(item.id.split("/")[0] for item in project.set_aside()) == ["_unlabeled", "_unlabeled", "owl"]
    assert "owl/broken.png" in [item.id for item in project.set_aside()]
    views, labels = project.target.source()
    assert np.array(["cat", "dog", "owl"])[views["pixels"].reshape(-1, 16, 16).sum(2).argmax(1) * 3 // 16].tolist() == [
        *labels
    ]

    embedded.clear()
    with pytest.warns(UserWarning) as notes:
        Learner(source, None, target, encoder="pixels")
    assert any("learns from 29 of the source's 45 items" in str(note.message) for note in notes)
    assert sorted(path for path in embedded if path.startswith(str(source))) == used
