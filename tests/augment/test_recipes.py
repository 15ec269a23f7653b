import numpy as np
import pytest
import torch

import octviewer as ov
from octviewer.augment import AUGMENTATIONS
from octviewer.augment.recipes import Recipe, Step, presets, ranges
from octviewer.io.recipe_files import load_recipe, save_recipe

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
ON_GPU = pytest.param(GPU, marks=[pytest.mark.gpu, pytest.mark.skipif(not GPU, reason="no GPU")])


@pytest.mark.parametrize("device", ["cpu", ON_GPU])
def test_tensors_get_the_pixels_that_arrays_do(eye, device):
    arrays = eye.voxels[:3], eye.boundaries.rows[:, :3]
    tensors = [torch.tensor(each, device=device) for each in arrays]
    coefficients = np.array([(10, 0.2, 0.0003), (-700, 0, 0), (3, -0.5, 0)])
    image, rows = ov.fdda(*tensors, torch.tensor(coefficients, dtype=torch.float32, device=device))
    for index, each in enumerate(coefficients.astype(np.float32)):
        expected = ov.fdda(arrays[0][index], arrays[1][:, index], each)
        assert np.array_equal(image[index].cpu(), expected[0]) and np.array_equal(rows[:, index].cpu(), expected[1])
    pasted = ov.prlc(*tensors, np.random.default_rng(1), each=True)
    assert pasted.device == tensors[0].device and (pasted != tensors[0]).flatten(1).any(1).all()
    assert np.array_equal(pasted.cpu(), ov.prlc(*arrays, np.random.default_rng(1), each=True))


@pytest.mark.parametrize("name", presets())
def test_a_recipe_comes_back_from_its_file(name, tmp_path):
    save_recipe(presets()[name], tmp_path / "r.toml")
    assert load_recipe(tmp_path / "r.toml") == load_recipe(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[step]]\nname = "fdad"', "fdda"),
        ('[[step]]\nname = "fdda"\nlimit = [1]', "no setting 'limit'"),
        ('[[step]]\nname = "fdda"\nlimits = 0.5', "a list of numbers"),
        ('[[step]]\nname = "PRLC"\nprobability = 50', "from 0 to 1"),
        ('[[step]]\nname = "prlc"\nmax_layers = 1.5', "whole number"),
        ('[step]\nname = "prlc"', r"\[\[step\]\]"),
        ("", r"\[\[step\]\]"),
    ],
)
def test_a_wrong_recipe_names_its_fault(text, cause, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(ov.OctviewerError, match=cause):
        load_recipe(tmp_path / "r.toml")


@pytest.mark.parametrize("name", AUGMENTATIONS.all())
def test_each_works_at_the_ends_of_its_ranges_and_with_any_boundaries(eye, name):
    rows, defaults = eye.boundaries.rows[:, 2].copy(), AUGMENTATIONS[name]()
    rows[:, :50] = rows[2] = np.nan
    for end in (0, 1):
        settings = {
            key: (span[end],) if isinstance(getattr(defaults, key), tuple) else span[end]
            for key, span in ranges(name).items()
        }
        for some in (rows, rows[:0], rows[:2], rows * np.nan):
            draw = Recipe((Step(name, 1, settings),)).draw(
                eye.voxels[2], some, end, fluid=np.zeros((496, 384), np.float32)
            )
            assert (
                np.isfinite(draw.image).all() and draw.rows.shape == some.shape and draw.fluid.shape == draw.image.shape
            )


def test_changing_one_step_leaves_the_others_draws(eye):
    example = eye.voxels[2], eye.boundaries.rows[:, 2], 5
    alone, after = (Recipe(steps).draw(*example) for steps in ((Step("fdda"),), (Step("speckle"), Step("fdda"))))
    assert np.array_equal(alone.rows, after.rows) and not np.array_equal(alone.image, after.image)
