import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import octviewer as ov
from octviewer.edit.anchors import through_anchors, through_knots
from octviewer.edit.between import carried, copied
from octviewer.edit.fluid import brushed, pocket
from octviewer.measures.triage import worst_first
from tests.conftest import _eye

ANCHORS = st.dictionaries(st.integers(0, 383), st.floats(0, 495), min_size=1, max_size=30)


@given(ANCHORS, st.sampled_from(["ILM", "INL-OPL", "BM"]))
def test_the_curve_meets_every_anchor_and_nothing_crosses(anchors, name):
    eye = _eye()
    fixed = ov.correct(eye, eye.boundaries, name, 2, list(anchors.items()))
    assert fixed[name][2, list(anchors)] == pytest.approx(list(anchors.values()), abs=0.01)
    assert (np.diff(fixed.rows, axis=0) >= 0).all() and fixed.rows.min() >= 0 and fixed.rows.max() <= 495
    moves = np.abs(fixed[name] - eye.boundaries[name])[2]
    assert moves.max() <= moves[list(anchors)].max() + 3
    assert np.array_equal(np.delete(fixed.rows, 2, 1), np.delete(eye.boundaries.rows, 2, 1))


def test_one_anchor_mends_a_bump_and_leaves_the_rest():
    columns = np.arange(768)
    truth = 200 + 0.05 * columns
    mended = through_anchors((truth + 12 * np.exp(-(((columns - 300) / 14) ** 2) / 2)).astype(np.float32), [(300, 215)])
    assert np.abs(mended - truth).max() < 3 and np.abs(mended - truth)[np.abs(columns - 300) > 160].max() < 1e-3


def test_anchors_close_only_the_gap_that_they_are_in():
    curve = np.full(100, 50, np.float32)
    curve[:5] = curve[20:40] = curve[60:70] = np.nan
    mended = through_anchors(curve, [(30, 55)])
    assert np.isfinite(mended[5:60]).all() and np.isnan(mended[:5]).all() and np.isnan(mended[60:70]).all()
    drawn = through_anchors(np.full(100, np.nan, np.float32), [(10, 20), (50, 40)])
    assert drawn[30] == 30 and np.isfinite(drawn).sum() == 41


def test_a_spline_does_not_overshoot():
    curve = through_knots(np.zeros(60, np.float32), [(10, 5), (20, 30), (22, 30), (50, 30)])
    assert curve[10:51].max() == 30 and not curve[:10].any() and not curve[51:].any()


@pytest.mark.parametrize("anchor", [(384, 100), (-3, 100), (10, 500), (10, np.nan)])
def test_an_anchor_outside_the_bscan_is_refused(eye, anchor):
    with pytest.raises(ValueError, match="outside"):
        ov.correct(eye, eye.boundaries, "ILM", 0, [anchor])


def test_a_correction_is_carried_only_to_the_same_mistake():
    right = np.array([10, 50, 90], np.float32)[:, None].repeat(200, 1)
    wrong = right.copy()
    wrong[1, 30:170] += 10
    assert carried(wrong + 25, wrong, right, 1, 496)[1, 80:120] == pytest.approx(75, abs=0.1)
    assert np.array_equal(carried(right + 25, wrong, right, 1, 496), right + 25)
    assert copied(wrong + 25, 1, right) == pytest.approx(75, abs=1e-3)


def test_the_brush_leaves_no_gaps_and_the_fill_stays_in_its_pocket():
    assert brushed((40, 60), [(-20, 10), (80, 10)], 2)[8:13].all() and not brushed((40, 60), [(-20, -20)], 2).any()
    down, across = np.indices((200, 300))
    cyst = np.hypot(down - 90, (across - 150) / 2) < 15
    image = np.where(cyst | (np.hypot(down - 90, across - 210) < 12), 30, 100) + np.random.default_rng(0).normal(
        0, 12, cyst.shape
    )
    found = pocket(image, 140, 88)
    assert (found & cyst).sum() / (found | cyst).sum() > 0.85


def test_the_worst_places_come_first_once_each():
    doubt = np.full((2, 3, 100), np.nan)
    doubt[1, 2, [60, 61]], doubt[0, 0, 99] = (9, 8), 5
    assert worst_first(doubt).tolist() == [[1, 2, 60], [0, 0, 99]]
