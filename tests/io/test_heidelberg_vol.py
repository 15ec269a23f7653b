import datetime
import struct

import numpy as np
import pytest

import octviewer as ov


def raster(path, xs=(0, 6), ys=(5, 4, 3)):
    """Three 4 x 6 B-scans. Slot s of B-scan b holds s + b / 10, and the pixels rise from left to right."""
    header = bytearray(2048)
    struct.pack_into("<12s3i3d2i", header, 0, b"HSF-OCT-103", 6, 3, 4, 0.011, 0.12, 0.0039, 2, 2)
    struct.pack_into("<4sq2i", header, 84, b"OS", 132_223_104_000_000_000, 3, 1024)
    struct.pack_into("<21s3xd", header, 140, "Müller".encode("latin-1"), 25569.0)
    parts = [header, bytes(4)]
    for bscan, y in enumerate(ys):
        parts.append(part := bytearray(1024))
        struct.pack_into("<4d2i", part, 16, xs[0], y, xs[1], y, 17, 256)
        rows = np.outer(np.arange(17) + bscan / 10, np.ones(6)).astype("<f4")
        pixels = np.tile((np.arange(6) / 5) ** 4, (4, 1)).astype("<f4")
        rows[:, 0] = pixels[0, 5] = np.finfo("f4").max
        part[256 : 256 + rows.nbytes] = rows.tobytes()
        parts.append(pixels.tobytes())
    path.write_bytes(b"".join(parts))
    return path


def test_a_raster(tmp_path):
    scan = ov.read(raster(tmp_path / "a.vol"))
    assert (scan.pattern, scan.eye, scan.orientation, scan.spacing.bscan) == ("raster", "OS", "inferior-first", 120)
    assert scan.voxels[2, 1].tolist() == [0, 51, 102, 153, 204, 255] and scan.voxels[2, 0, 5] == 0
    assert scan.boundaries.rows[:, 2, 1] == pytest.approx(np.add([0, 2, 3, 4, 5, 6, 8, 14, 15, 16, 1, 11], 0.2))
    assert np.isnan(scan.boundaries.rows[..., 0]).all()
    assert (scan.visit.patient, scan.visit.date, round(scan.visit.age)) == ("Müller", datetime.date(2020, 1, 1), 50)


def test_a_raster_scanned_right_to_left_is_turned_round(tmp_path):
    scan = ov.read(raster(tmp_path / "a.vol", xs=(6, 0), ys=(3, 4, 5)))
    assert scan.voxels[0, 1, 0] == 255 and np.isnan(scan.boundaries.rows[..., 5]).all()
    assert scan.orientation == "superior-first"


@pytest.mark.parametrize("length", [100, 2050, -1])
def test_a_file_that_is_cut_short(tmp_path, length):
    path = raster(tmp_path / "a.vol")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ov.ReadError, match="cut short"):
        ov.read(path)


def test_the_real_line(data):
    scan = ov.read(data / "vendor/spectralis_line.vol")
    assert (scan.pattern, scan.eye, scan.voxels.shape, scan.spacing.bscan) == ("line", "OD", (1, 496, 768), None)
    assert (scan.spacing.axial, scan.spacing.lateral) == pytest.approx((3.87167, 11.82058))
    assert scan.boundaries.names == ("ILM", "BM")
    assert np.isfinite(scan.boundaries.rows).sum((1, 2)).tolist() == [759, 633]
    assert np.nanmean(scan.boundaries.rows, (1, 2)) == pytest.approx([80.77, 165.83], abs=0.01)


@pytest.mark.parametrize(("name", "means"), [("a", [175.10, 203.75, 263.38]), ("b", [175.21, 203.93, 263.50])])
def test_the_real_circles(data, name, means):
    scan = ov.read(data / f"vendor/spectralis_circle_{name}.vol")
    assert (scan.pattern, scan.boundaries.names) == ("circle", ("ILM", "RNFL-GCL", "BM"))
    assert np.nanmean(scan.boundaries.rows, (1, 2)) == pytest.approx(means, abs=0.01)
