"""The experiment of the FDDA and PRLC paper: two networks, each trained with each augmentation, fold by fold."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from octviewer.augment.fdda import Fdda
from octviewer.augment.geometry import Flatten
from octviewer.augment.recipes import Recipe, Step
from octviewer.core.atomic import write_atomically
from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ModelError
from octviewer.core.intensity import normalised
from octviewer.core.scan import Scan
from octviewer.io.recipe_files import recipe_text
from octviewer.measures.boundary_errors import boundary_errors
from octviewer.models.card import BoundaryCard
from octviewer.models.datasets import Graded
from octviewer.models.networks import build_network
from octviewer.models.recipe_crops import RecipeCrops
from octviewer.models.segmentation import segment
from octviewer.models.training import train_boundaries

Network = Literal["fcbr", "sasr"]

_LEVELS = {"fcbr": (1, 2, 4, 8, 16), "sasr": (1, 2, 4, 4)}


@dataclass(frozen=True)
class Protocol:
    """`folds` are the subjects to (train, validate, test) on, and `curvature` the limit of FDDA's a2."""

    name: str
    folds: Sequence[tuple[Sequence[str], Sequence[str], Sequence[str]]]
    curvature: float
    load: Callable[[str], Graded]


def duke_folds() -> list[tuple[list[str], list[str], list[str]]]:
    """The paper does not list its folds. These test on 1 and 2, 3 and 4 and so on, and validate on the next pair."""
    turns = ([f"Subject_{(2 * fold + step) % 10 + 1:02d}" for step in range(10)] for fold in range(5))
    return [(subjects[4:], subjects[2:4], subjects[:2]) for subjects in turns]


def mshc_folds() -> list[tuple[list[str], list[str], list[str]]]:
    """The last 6 healthy and 9 MS subjects train, less the first 1 and 2 of them, which validate."""
    healthy, ms = (
        [f"{kind}{number:02d}" for number in range(1, count + 1)] for kind, count in (("hc", 14), ("ms", 21))
    )
    return [(healthy[9:] + ms[14:], healthy[8:9] + ms[12:14], healthy[:8] + ms[:12])]


def cell_recipe(network: Network, column: str, curvature: float) -> Recipe:
    baseline = [Step("flip", 0.5), *[Step("stretch", 0.5)] * (network == "fcbr")]
    fdda, prlc = Step("fdda", 0.5, {"limits": (0.5, curvature)}), Step("prlc", 0.5)
    added = {"affine": [Step("affine", 0.5)], "cutmix": [Step("cutmix", 0.5)], "fdda": [fdda], "prlc": [prlc]}
    steps = {"flattened": [Step("flatten"), *baseline], "baseline": baseline, "both": [*baseline, fdda, prlc]}
    return Recipe(tuple(steps[column] if column in steps else baseline + added[column]))


def run_cell(
    protocol: Protocol, network: Network, column: str, fold: int, steps: int, width: int, out: Path, device: str | None
) -> Iterator[tuple[int, float]]:
    """Train and test one model, unless `out` has its result already."""
    folder, budget = out / f"{protocol.name}-{network}-{column}-{fold + 1}", {"steps": steps, "width": width}
    if (result := folder.with_suffix(".json")).exists():
        if json.loads(result.read_text())["budget"] != budget:
            raise ModelError(f"{result} was run with other steps or another width. Choose another folder.")
        return
    training, validation, test = protocol.folds[fold]
    scans, recipe = [protocol.load(subject) for subject in training], cell_recipe(network, column, protocol.curvature)
    card = BoundaryCard(
        name=folder.name,
        task="boundaries",
        summary=f"{network.upper()}, trained for the column {column!r} of the augmentation table.",
        data=f"{protocol.name}: {', '.join(training)}.",
        credit=[],
        terms="Those of its training data.",
        retrain=f"octviewer train table --steps {steps} --width {width}\n\n{recipe_text(recipe)}",
        network=network,
        boundaries=list(scans[0].scan.boundaries.names),
        channels=[width * level for level in _LEVELS[network]],
        axial_um=scans[0].scan.spacing.axial or 3.87,
        lateral_um=(0.9 * (lateral := scans[0].scan.spacing.lateral or 11), 1.15 * lateral),
    )
    if not (folder / "card.toml").exists():
        yield from train_boundaries(RecipeCrops(scans, recipe, build_network(card)), card, folder, steps, device=device)

    def errors(subjects: Sequence[str], bent: bool) -> dict[str, dict[str, float]]:
        changes = [*[Fdda((0.5, protocol.curvature))] * bent, *[Flatten()] * (column == "flattened")]
        return {
            subject: _errors(_changed(protocol.load(subject).scan, changes), folder, device) for subject in subjects
        }

    figures = {"validation": errors(validation, False), "test": errors(test, False), "bent": errors(test, True)}
    cell = {"set": protocol.name, "network": network, "column": column, "fold": fold + 1, "budget": budget}
    write_atomically(result, json.dumps(cell | figures, indent=1).encode())


def _changed(scan: Scan, changes: Sequence[Any]) -> Scan:
    """Each B-scan with its labels, after the changes. Every model is tested on the same draw."""
    changed = []
    for image, rows in zip(scan.voxels, scan.boundaries.rows.swapaxes(0, 1), strict=True):
        for change in changes:
            image = normalised(image)
            image, rows = change.apply(
                image, rows, change.sample(np.random.default_rng(int(scan.voxels[0].sum())), image, rows)
            )
        changed.append((image, np.where((rows >= 0) & (rows <= len(image) - 1), rows, np.nan)))
    images, lines = zip(*changed, strict=True)
    return scan.unlabelled(voxels=np.stack(images), boundaries=Boundaries(scan.boundaries.names, np.stack(lines, 1)))


def _errors(scan: Scan, model: Path, device: str | None) -> dict[str, float]:
    pixels = boundary_errors(segment(scan, model, device), scan.boundaries)
    return {name: round(float(each.mean()) * (scan.spacing.axial or 1), 3) for name, each in pixels.items()}
