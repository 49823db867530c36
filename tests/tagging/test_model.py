import pytest

from dastream import storage
from dastream.errors import DastreamError
from dastream.tagging.model import SHIPPED, Model
from tests.tagging.toys import random_model


def test_a_saved_model_opens_whole_and_keeps_its_checksum(tmp_path):
    model = random_model(questions=("ask",), temperature=1.5)
    model.save(tmp_path / "toy.npz")
    loaded = Model.load(tmp_path / "toy.npz")
    assert (loaded.checksum, loaded.questions, loaded.temperature) == (model.checksum, ("ask",), 1.5)
    assert loaded.weights.cues == model.weights.cues
    assert (loaded.weights.sparse == model.weights.sparse).all()


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.npz")), ids=lambda path: path.stem)
def test_a_shipped_model_is_small_and_saves_unchanged(path, tmp_path):
    Model.load(path.stem).save(tmp_path / "copy.npz")
    assert Model.load(tmp_path / "copy.npz").checksum == Model.load(path.stem).checksum
    assert path.stat().st_size <= 10_000_000


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-40], lambda data: data[:900] + b"?" + data[901:]]
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    path = tmp_path / "toy.npz"
    random_model().save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DastreamError, match="damaged"):
        Model.load(path)


@pytest.mark.parametrize(
    ("kind", "version", "message"), [("model", 99, "newer"), ("profile", 1, "not a model")]
)
def test_a_newer_model_or_another_kind_of_file_is_refused(tmp_path, kind, version, message):
    storage.write(tmp_path / "file.npz", kind, version, {}, {})
    with pytest.raises(DastreamError, match=message):
        Model.load(tmp_path / "file.npz")


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(DastreamError, match="kiosk-en"):
        Model.load("kiosk-xx")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.replacing(tmp_path / "file") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
