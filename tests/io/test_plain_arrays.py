import nibabel
import nrrd
import numpy as np
import pytest
from PIL import Image

import octviewer as ov
from octviewer.core.geometry import lines, offsets
from octviewer.io.listing import scans_in
from tests import vendor_files as files

VOXELS = np.random.default_rng(0).integers(1, 255, (12, 24, 32), np.uint8)


def nifti(path, array, sizes):
    nibabel.Nifti1Image(array, np.diag([*sizes, 1])).to_filename(path)


WRITERS = {
    "a.nii": nifti,
    "a.nii.gz": nifti,
    "a.nrrd": lambda path, array, sizes: nrrd.write(str(path), array, {"spacings": sizes}),
    "a.nhdr": lambda path, array, sizes: nrrd.write(
        str(path), array, {"space directions": np.diag(sizes), "space dimension": 3}
    ),
    "a.mhd": lambda path, array, sizes: files.metaimage(path, array.T, " ".join(map(str, sizes)).replace(".", ",")),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("order", [(2, 1, 0), (1, 0, 2)])
def test_the_spacing_settles_the_axes(tmp_path, name, order):
    WRITERS[name](tmp_path / name, VOXELS.transpose(order), [(0.125, 0.004, 0.0125)[axis] for axis in order])
    scan = ov.read(tmp_path / name)
    assert np.array_equal(scan.voxels, VOXELS)
    assert (scan.spacing.axial, scan.spacing.lateral, scan.spacing.bscan) == pytest.approx((4, 12.5, 125))


@pytest.mark.parametrize("name", WRITERS)
def test_without_a_spacing_the_flag_is_named_and_the_case_remembers(tmp_path, run, name):
    WRITERS[name](path := tmp_path / name, VOXELS[:, ::-1].T, [1.0] * 3)
    code, _, error = run("info", path)
    assert code == 1 and "--axes" in error
    assert run("info", path, "--axes", "ascan,-depth,bscan", "--eye", "os", "--axial", "3,9")[0] == 0
    scan = ov.read(path)
    assert np.array_equal(scan.voxels, VOXELS) and (scan.eye, scan.spacing) == ("OS", ov.Spacing(3.9))


def test_an_array_that_is_plainly_in_another_order_is_not_taken_as_it_is(tmp_path, eye):
    np.save(tmp_path / "a.npy", np.tile(eye.voxels, (3, 1, 1)).transpose(1, 2, 0))
    with pytest.raises(ov.ReadError, match="--axes"):
        ov.read(tmp_path / "a.npy")
    assert ov.read(tmp_path / "a.npy", axes="bscan,depth,ascan").voxels.shape == (496, 384, 21)


def test_an_answer_never_overrules_the_file(tmp_path, run):
    path = files.vol(tmp_path / "a.vol", VOXELS, eye="OD")
    run("details", path, "--eye", "OS", "--orientation", "superior-first", "--axial", 9, "--region", "disc")
    scan = ov.read(path)
    assert (scan.eye, scan.orientation, scan.spacing.axial, scan.region) == ("OD", "inferior-first", 4, "disc")


PICTURES = {
    ".PNG": lambda image: Image.fromarray(image),
    ".png": lambda image: Image.fromarray(image).convert("RGBA"),
    ".bmp": lambda image: Image.fromarray(image).convert("RGB"),
    ".TIF": lambda image: Image.fromarray(image.astype(np.uint16)),
}


@pytest.mark.parametrize("suffix", PICTURES)
def test_a_folder_of_unpadded_pictures_with_strays(tmp_path, suffix):
    (folder := tmp_path / "Müller 眼 2020").mkdir()
    for number, image in enumerate(VOXELS, 1):
        PICTURES[suffix](image).save(folder / f"v2 scan {number}{suffix}", compression="tiff_lzw")
    for stray in ("fundus.png", f"v2 scan 0{suffix}"):
        Image.new("L", (9, 9)).save(folder / stray)
    for stray in ("Thumbs.db", "notes.txt", f"._v2 scan 1{suffix}"):
        (folder / stray).write_text("x")
    assert scans_in(tmp_path) == [folder] and np.array_equal(ov.read(folder).voxels, VOXELS)
    (last := folder / f"v2 scan 12{suffix}").write_bytes(last.read_bytes()[:200])
    with pytest.raises(ov.ReadError, match="scan 12"):
        ov.read(folder)


@pytest.mark.parametrize("step", [1, 10])
def test_pictures_keep_their_places_when_some_are_missing(tmp_path, step):
    kept = [0, 1, 2, 5, 6]
    for number in kept:
        Image.fromarray(VOXELS[number]).save(tmp_path / f"v2 scan {(number + 1) * step}.png")
    scan = ov.read(tmp_path, spacing=ov.Spacing(4, 10, 100))
    assert scan.remarks == ("The numbering skips 2. Each picture keeps its place.",)
    for each in (scan, ov.Scan(scan.voxels).with_facts(scan.facts())):
        assert offsets(lines(each)).tolist() == [100 * number for number in kept]
    radial = ov.read(tmp_path, spacing=ov.Spacing(4, 10), pattern="radial")
    across, down = np.diff(lines(radial), axis=1)[:, 0].T
    assert np.arctan2(down, across) == pytest.approx(np.pi * np.array(kept) / 7)


def test_unrelated_pictures_and_stacks_stay_separate_scans(data, tmp_path):
    assert len(scans_in(data / "kermany")) == 35
    for number in range(3):
        Image.new("L", (9, 9)).save(
            tmp_path / f"eye{number}.tif", save_all=True, append_images=[Image.new("L", (9, 9))]
        )
    assert len(scans_in(tmp_path)) == 3


TABLE = "file,patient,date,age,eye\na.npy,007,2020-03-04,61.5,OD\nb.npy,7,2021-12-25,63,left\n"


@pytest.mark.parametrize(
    "text",
    [TABLE, "\ufeffVisits;;\n\nFile Name;Patient ID;Date;AGE;Side\n"
     "a.npy;007;4.3.2020;61,5;R\n;;;;\nb.npy;7;25.12.2021;63;OS\n",
     TABLE.replace("2020-03-04", "3/4/2020").replace("2021-12-25", "12/25/2021")],
)  # fmt: skip
def test_a_table_of_visits(tmp_path, run, text):
    for number, name in enumerate("ab"):
        np.save(tmp_path / name, VOXELS + number)
    (tmp_path / "t.csv").write_text(text, "utf-8")
    assert run("details", "--table", tmp_path / "t.csv")[0] == 0
    a, b = (ov.read(tmp_path / f"{name}.npy") for name in "ab")
    assert (str(a.visit.date), a.visit.age, a.eye, b.eye) == (
        "2020-03-04",
        61.5,
        "OD",
        "OS",
    ) and a.visit.person == b.visit.person


def test_dates_that_could_be_either_way_round_are_refused(tmp_path, run):
    (tmp_path / "t.csv").write_text("file,date\na.npy,3/4/2020\n")
    assert "day first or month first" in run("details", "--table", tmp_path / "t.csv")[2]
