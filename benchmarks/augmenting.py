"""Times FDDA and PRLC beside plain loops over the columns, which give the same pixels."""

import timeit

import numpy as np

import octviewer as ov
from octviewer import phantom
from octviewer.augment.fdda import column_shifts
from octviewer.augment.prlc import Paste, Prlc

COEFFICIENTS, PASTE = (12, 0.4, 0.0005), Paste(0, 3, slice(100, 700), slice(50, 650), 170)


def fdda_loop(image, rows):
    moved, depth = np.zeros_like(image), image.shape[0]
    for column, shift in enumerate(column_shifts(COEFFICIENTS, image.shape[1]).tolist()):
        top, bottom = max(-shift, 0), min(depth - shift, depth)
        moved[top:bottom, column] = image[top + shift : bottom + shift, column]
    return moved


def prlc_loop(image, rows):
    pasted = image.copy()
    for source, target in zip(range(768)[PASTE.source], range(768)[PASTE.target], strict=True):
        top, end = (int(np.ceil(rows[index, source])) for index in (PASTE.upper, PASTE.lower))
        pasted[top + PASTE.drop : end + PASTE.drop, target] = image[top:end, source]
    return pasted


def main():
    scan = phantom.macular_cube(7, (8, 496, 768))
    image, rows = scan.voxels[2], scan.boundaries.rows[:, 2]
    for name, loop, ours in (
        ("FDDA", fdda_loop, lambda image, rows: ov.fdda(image, rows, COEFFICIENTS)[0]),
        ("PRLC's paste", prlc_loop, lambda image, rows: Prlc().apply(image, rows, PASTE)[0]),
    ):
        assert np.array_equal(loop(image, rows), ours(image, rows))
        slow, quick = (min(timeit.repeat(lambda f=f: f(image, rows), number=20)) * 50 for f in (loop, ours))
        print(f"{name:14}{quick:6.2f} ms; a loop over the columns {slow:6.2f} ms: {slow / quick:.1f} times")


if __name__ == "__main__":
    main()
