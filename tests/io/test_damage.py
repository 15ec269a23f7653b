"""Each parser, on files that are cut short or have bytes changed."""

import struct
import subprocess
import sys

import numpy as np
import pytest
from pydicom import uid

import octviewer as ov
from tests import vendor_files as files
from tests.io.test_plain_arrays import WRITERS

VOXELS = np.random.default_rng(0).integers(1, 255, (3, 12, 16), np.uint8)
ROWS = np.full((3, 16), 5.0)
MAKERS = {
    "a.vol": lambda path: files.vol(path, VOXELS, {0: ROWS}),
    "a.e2e": lambda path: files.e2e(path, files.e2e_series(VOXELS, ilm=ROWS)),
    "a.fda": lambda path: files.topcon(path, VOXELS, {"MULTILAYERS_1": ROWS}),
    "a.fds": lambda path: files.topcon(path, VOXELS.astype(np.uint16)),
    "bioptigen.oct": lambda path: files.bioptigen(path, VOXELS),
    "optovue.oct": lambda path: files.optovue(path, VOXELS),
    "a.dcm": lambda path: files.dicom(path, VOXELS),
    "j2k.dcm": lambda path: files.dicom(path, VOXELS, uid.JPEG2000Lossless),
    **{name: lambda path, write=write: write(path, VOXELS.T, [0.01, 0.004, 0.1]) for name, write in WRITERS.items()},
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_cut_file_never_opens_as_another_scan(tmp_path, name):
    MAKERS[name](path := tmp_path / name)
    whole, refused = path.read_bytes(), 0
    for length in np.linspace(0, len(whole) - 1, 60).astype(int):
        path.write_bytes(whole[:length])
        try:
            assert np.array_equal(ov.read(path).voxels, VOXELS), length
        except ov.ReadError:
            refused += 1
    assert refused > 40


@pytest.mark.parametrize("name", MAKERS)
def test_changed_bytes_give_a_scan_or_a_read_error(tmp_path, name):
    MAKERS[name](path := tmp_path / name)
    whole, rng, refused = np.fromfile(path, np.uint8), np.random.default_rng(1), 0
    meaningful = np.flatnonzero(np.convolve(whole, np.ones(7), "same"))
    for _ in range(80):
        damaged = whole.copy()
        for place in rng.choice(meaningful[: rng.choice((60, 300, len(meaningful)))], 3):
            damaged[place : place + 4] = rng.choice((0, 127, 255, rng.integers(256)))
        damaged.tofile(path)
        try:
            assert ov.read(path).voxels.size < 10**6
        except ov.ReadError:
            refused += 1
    assert refused > 5 or name == "optovue.oct"  # which has no header to damage


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_a_header_that_claims_too_much_is_refused_under_a_memory_cap(tmp_path):
    def claim(name, old, new):
        MAKERS[name](path := tmp_path / name)
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))
        return path

    huge = struct.pack("<3I", 60000, 60000, 60000)
    paths = [
        claim("a.vol", struct.pack("<3I", 16, 3, 12), huge),
        claim("a.fda", struct.pack("<3I", 16, 12, 3), huge),
        claim("a.nii", struct.pack("<4h", 3, 16, 12, 3), struct.pack("<4h", 3, 9999, 9999, 9999)),
        claim("a.nrrd", b"16 12 3", b"9999 9999 9999"),
        claim("a.mhd", b"16 12 3", b"9999 9999 9999"),
        claim("a.dcm", b"IS\x02\x003 ", b"IS\x08\x0099999999"),
    ]
    script = (
        "import resource, sys, octviewer as ov; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)\n"
        "for path in sys.argv[1:]:\n try: ov.read(path)\n except ov.ReadError as error: print(error)"
    )
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, timeout=60)
    assert done.stdout.count("the limit is 4,000,000,000") == len(paths), done.stdout + done.stderr
