import numpy as np
import pytest

import octviewer as ov
from octviewer.augment import AUGMENTATIONS, augment
from octviewer.augment.anatomy import Thickness
from octviewer.augment.disc import Disc
from octviewer.augment.lesions import Lesions
from octviewer.core.intensity import normalised
from octviewer.core.texture import below


@pytest.mark.parametrize("name", AUGMENTATIONS.all())
def test_each_is_pure_and_seeded(eye, name):
    image, rows = normalised(eye.voxels[3]), eye.boundaries.rows[:, 3]
    image.flags.writeable = False
    first, second = (augment(image, rows, [(1, AUGMENTATIONS[name]())], np.random.default_rng(4)) for _ in range(2))
    assert np.array_equal(first[0], second[0]) and not np.array_equal(first[0], image)
    assert not (np.diff(first[1], axis=0) < 0).any()


@pytest.mark.parametrize("name", ["flip", "stretch", "affine", "cutmix", "flatten", "fdda"])
@pytest.mark.parametrize("seed", range(3))
def test_labels_follow_their_pixels(eye, name, seed):
    rows = eye.boundaries.rows[[0, 4, 9], 1]
    image, moved = augment(
        below(rows[0], 496) + below(rows[1], 496) - 2 * below(rows[2], 496),
        rows,
        [(1, AUGMENTATIONS[name]())],
        np.random.default_rng(seed),
    )
    inside = np.isfinite(moved).all(0) & (moved[0] > 1) & (moved[2] < 494)
    assert inside.sum() > 200
    assert np.percentile(np.abs((image > 0.5).argmax(0) - 0.5 - moved[0])[inside], 95) < 0.8
    assert np.percentile(np.abs(image.sum(0) - (2 * moved[2] - moved[1] - moved[0]))[inside], 90) < 0.8


def test_flattening_levels_bm_from_the_image_alone(eye):
    image, rows = ov.fdda(eye.voxels[1], eye.boundaries.rows[:, 1], (0, 0.4, 0.001))
    step = AUGMENTATIONS["flatten"]()
    assert np.ptp(step.apply(image, rows, step.sample(None, image, rows * np.nan))[1][-1]) < 8


@pytest.mark.parametrize("seed", range(5))
def test_thickness_moves_pixels_with_their_boundaries(eye, seed):
    ramp, rows = np.indices((496, 384), np.float32)[0], eye.boundaries.rows[:, 0]
    image, moved = augment(ramp, rows, [(1, Thickness(disc_share=0))], np.random.default_rng(seed))
    assert np.abs(moved - rows).max() > 2
    came_from = [np.interp(moved[:, x], np.arange(496), image[:, x]) for x in range(384)]
    assert np.abs(np.transpose(came_from) - rows).max() < 0.5


@pytest.mark.parametrize("seed", range(6))
def test_a_lesion_lifts_the_retina_with_its_pixels_and_leaves_bm(eye, seed):
    ramp, rows = np.indices((496, 384), np.float32)[0], eye.boundaries.rows[:, 0]
    image, moved = augment(ramp, rows, [(1, Lesions())], np.random.default_rng(seed))
    assert (rows[7] - moved[7]).max() > 2 and np.array_equal(moved[-1], rows[-1])
    came_from = [np.interp(moved[:8, x], np.arange(496), image[:, x]) for x in range(384)]
    assert np.abs(np.transpose(came_from) - rows[:8]).max() < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_a_disc_keeps_only_the_ilm(eye, seed):
    image, rows = normalised(eye.voxels[0]), eye.boundaries.rows[:, 0]
    nerve = Disc().sample(np.random.default_rng(seed), image, rows)
    _, moved = Disc().apply(image, rows, nerve)
    assert np.isfinite(moved[0]).all() and (np.isnan(moved[1:]) == (nerve.beyond_px < 0)).all()
