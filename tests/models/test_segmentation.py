import numpy as np
import pytest
import torch

import octviewer as ov
from octviewer import phantom
from octviewer.measures.boundary_errors import boundary_errors


def mad_px(predicted, truth, names=None):
    errors = boundary_errors(predicted, truth)
    return np.concatenate([errors[name] for name in names or errors]).mean()


def test_duke_test_eyes(duke):
    errors = []
    for subject in ("09", "10"):
        scan = ov.read(duke / f"Subject_{subject}.mat")
        errors += boundary_errors(ov.segment(scan), scan.boundaries).values()
    assert np.concatenate(errors).mean() * 3.87 <= 4.5


@pytest.mark.parametrize("name", ["line", "circle_a"])
def test_it_agrees_with_the_scanner(data, name):
    scan = ov.read(data / f"vendor/spectralis_{name}.vol")
    layers = ov.segment(scan)
    assert np.median(boundary_errors(layers, scan.boundaries)["ILM"]) < 1.5
    assert np.median(boundary_errors(layers, scan.boundaries)["BM"]) < 2.5
    assert not (np.diff(layers.rows, axis=0) < 0).any()


def test_it_follows_a_tilted_curved_retina(eye):
    voxels, rows = ov.fdda(eye.voxels[2:4], eye.boundaries.rows[:, 2:4], (-20, 0.4, 0.0006))
    layers = ov.segment(ov.Scan(voxels, eye.spacing))
    assert layers.rows.dtype == np.float32 and layers.rows.shape == (8, 2, 384)
    assert mad_px(layers, ov.Boundaries(eye.boundaries.names, rows)) < 1.6


@pytest.mark.parametrize("spacing_known", [True, False])
def test_rows_come_back_in_the_scans_own_pixels(spacing_known):
    scan = phantom.macular_cube(3, (1, 1024, 200))
    layers = ov.segment(scan if spacing_known else ov.Scan(scan.voxels))
    assert mad_px(layers, scan.boundaries, ["ILM", "IS-OS"]) < 2.5


def test_the_type_and_scale_of_the_voxels_do_not_matter(eye):
    image = eye.voxels[3]
    reference = ov.segment(ov.Scan(image)).rows
    for voxels in (image.astype(np.uint16) * 257, image / 255 - 0.5):
        np.testing.assert_allclose(ov.segment(ov.Scan(voxels)).rows, reference, atol=0.05)


def test_there_is_no_boundary_where_there_is_no_retina(eye):
    blink = eye.voxels[3].copy()
    blink[:, 100:200] = 0
    layers = ov.segment(ov.Scan(np.stack([blink, 0 * blink])))
    assert np.isnan(layers.rows[:, 0, 110:190]).all() and np.isfinite(layers.rows[:, 0, 220:]).all()
    assert np.isnan(layers.rows[:, 1]).all()


@pytest.mark.parametrize(("options", "cause"), [({"model": "none"}, "retina-layers"), ({"device": "abacus"}, "cpu")])
def test_a_wrong_choice_lists_the_right_ones(eye, options, cause):
    with pytest.raises(ov.OctviewerError, match=cause):
        ov.segment(eye, **options)


@pytest.mark.gpu
@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="no GPU")
def test_the_gpu_agrees_with_the_cpu(eye):
    assert np.nanmean(np.abs(ov.segment(eye).rows - ov.segment(eye, device="cpu").rows)) < 0.1
