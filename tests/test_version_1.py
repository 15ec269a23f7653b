"""tests/version_1 holds files of format version 1. Every release must open them, so they are never made anew."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import octviewer as ov
from octviewer.io.recipe_files import load_recipe


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "stored")


def test_the_case_opens_whole_even_when_moved_and_renamed(stored, tmp_path):
    for suffix in ("", ".octcase"):
        (stored / f"scan.npz{suffix}").rename(tmp_path / f"new name.NPZ{suffix}")
    case = ov.open_case(scan := ov.read(tmp_path / "new name.NPZ"))
    label, (prediction,) = case.label(1), case.predictions
    assert (scan.eye, scan.visit.patient, str(scan.visit.date)) == ("OS", "P1", "2026-05-04")
    assert (label.approved, label.note, label.fluid(192).sum(), case.label(2).rejected) == (True, "é 眼", 50, True)
    assert np.allclose(label.rows, prediction.boundaries.rows[:, 1] + 1.5) and case.journal[0].what == "drag"
    assert prediction.boundaries["BM"].mean() == pytest.approx(124.8, abs=0.01)


def test_another_scan_under_the_same_name_gets_none_of_it(stored):
    np.savez(stored / "scan.npz", images=ov.read(stored / "scan.npz").voxels[::-1])
    case = ov.open_case(scan := ov.read(stored / "scan.npz"))
    assert not (case.labels or case.predictions or scan.eye or scan.visit.patient)


def test_the_model_gives_what_it_gave_and_the_recipe_loads(stored):
    (then,) = ov.open_case(scan := ov.read(stored / "scan.npz")).predictions
    assert np.abs(ov.segment(scan, stored / "model").rows - then.boundaries.rows).mean() < 0.3
    steps = load_recipe(stored / "recipe.toml").steps
    assert (len(steps), steps[3].name, steps[3].probability) == (13, "thickness", 0.75)


@pytest.mark.parametrize("name", ["grading-*", "prediction-*", "details-*", "card.toml", "recipe.toml"])
def test_a_newer_file_is_refused_and_left_alone(stored, name):
    (path,) = stored.rglob(name)
    if path.suffix == ".h5":
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = 2
    else:
        path.write_bytes(
            path.read_bytes().replace(b"version = 1", b"version = 2").replace(b'version": 1', b'version": 2')
        )
    before = path.read_bytes()
    with pytest.raises(ov.OctviewerError, match="newer octviewer"):
        ov.segment(ov.open_case(ov.read(stored / "scan.npz")).scan, stored / "model")
        load_recipe(stored / "recipe.toml")
    assert path.read_bytes() == before
