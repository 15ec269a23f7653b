"""A recipe: which augmentations, how often and how strongly. The preview, `octviewer augment` and training share it."""

import dataclasses
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from octviewer.augment import AUGMENTATIONS, Augmentation
from octviewer.core.arrays import Pixels, Rows
from octviewer.core.errors import OctviewerError
from octviewer.core.intensity import normalised

Example = tuple[Pixels, Rows]


@dataclass(frozen=True)
class Step:
    """A setting that is not given has its default."""

    name: str
    probability: float = 1
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        allowed = ranges(self.name) | {"probability": (0, 1)}
        for key, value in {**self.settings, "probability": self.probability}.items():
            if key not in allowed:
                raise OctviewerError(f"{self.name} has no setting {key!r}, only: {', '.join(allowed)}.")
            (low, high), default = allowed[key], getattr(AUGMENTATIONS[self.name](), key, 1.0)
            kinds, listed = (int,) if isinstance(default, int) else (int, float), isinstance(default, tuple)
            values = value if isinstance(value, tuple) else (value,)
            if listed != isinstance(value, tuple) or not all(type(x) in kinds and low <= x <= high for x in values):
                what = "a list of numbers" if listed else "a whole number" if len(kinds) == 1 else "a number"
                raise OctviewerError(f"The {key} of {self.name} must be {what} from {low} to {high}, not {value!r}.")

    def build(self) -> Augmentation:
        return AUGMENTATIONS[self.name](**self.settings)


@dataclass(frozen=True, eq=False)
class Draw:
    """An augmented B-scan, with each step that was applied, its parameters, and the rows that it was given."""

    image: Pixels
    rows: Rows
    fluid: Pixels | None
    applied: list[tuple[str, Any, Rows]]


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...] = ()

    def draw(
        self, image: Pixels, rows: Rows, seed: int, others: Sequence[Example] = (), fluid: Pixels | None = None
    ) -> Draw:
        """Normalise a B-scan and augment it. `others` are what CutMix may take from, and `fluid` follows the pixels.

        Each step has random numbers of its own, so changing one step leaves the others' draws as they were.
        """
        image, applied = normalised(image), []
        for index, step in enumerate(self.steps):
            rng, made = self._rng(index, seed), step.build()
            if rng.random() >= step.probability or np.isfinite(rows).any(1).sum() < getattr(made, "boundaries", 0):
                continue
            if hasattr(made, "among"):
                made = made.among(others)
            applied.append((step.name, parameters := made.sample(rng, image, rows), rows))
            if fluid is not None and hasattr(made, "move"):
                fluid = made.move(fluid, rows, parameters)
            image, rows = made.apply(image, rows, parameters)
        return Draw(np.asarray(image, np.float32), np.asarray(rows, np.float32), fluid, applied)

    def seed_with(self, index: int, seed: int) -> int:
        """The first seed from this one on in which a step comes up; or this one, if the step hardly ever does."""
        likely = self.steps[index].probability
        return next((each for each in range(seed, seed + 1000) if self._rng(index, each).random() < likely), seed)

    def _rng(self, index: int, seed: int) -> np.random.Generator:
        name = self.steps[index].name
        repeat = sum(earlier.name == name for earlier in self.steps[:index])
        return np.random.default_rng([seed, zlib.crc32(name.encode()), repeat])


def ranges(name: str) -> dict[str, tuple[float, float]]:
    """An augmentation's settings, each with the least and the most that it may be."""
    made: Any = AUGMENTATIONS[name]()
    fields = dataclasses.fields(made) if hasattr(made, "__dataclass_fields__") else ()
    return {each.name: each.metadata["range"] for each in fields if "range" in each.metadata}


def presets() -> dict[str, Recipe]:
    baseline = (Step("flip", 0.5), Step("stretch", 0.5))

    def paper(curvature: float) -> Recipe:
        return Recipe((*baseline, Step("fdda", 0.5, {"limits": (0.5, curvature)}), Step("prlc", 0.5)))

    eye = {"reflectivity": 0.4, "thickness": 0.75, "lesions": 0.15, "cysts": 0.15, "disc": 0.14, "vessels": 0.5}
    scanner = {"fdda": 0.55, "prlc": 0.2, "blur": 0.25, "contrast": 0.85, "speckle": 0.55}
    return {
        "duke": paper(0.00068),
        "mshc": paper(0.0002),
        "fine-tuning": Recipe((*baseline, Step("fdda", 0.4, {"limits": (0.25, 0.0004)}), Step("contrast", 0.5))),
        "any-scanner": Recipe((*baseline, *(Step(name, often) for name, often in (eye | scanner).items()))),
    }
