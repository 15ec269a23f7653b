"""Recipes as TOML. docs/augmenting.md gives the layout."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from octviewer.augment.recipes import Recipe, Step, presets
from octviewer.core.atomic import write_atomically
from octviewer.core.errors import OctviewerError

FORMAT_VERSION = 1


def load_recipe(source: str | Path) -> Recipe:
    """A preset by its name, or a file."""
    if str(source) in presets() and not Path(source).is_file():
        return presets()[str(source)]
    try:
        contents = _lower(tomllib.loads(Path(source).read_text("utf-8-sig")))
        if float(str(contents.pop("format_version", FORMAT_VERSION))) > FORMAT_VERSION:
            raise OctviewerError("It was written by a newer octviewer.")
        if list(contents) != ["step"] or not isinstance(contents["step"], list):
            raise OctviewerError("It must hold one [[step]] or more, and nothing else.")
        return Recipe(tuple(map(_step, contents["step"])))
    except OSError as error:
        names = ", ".join(presets())
        raise OctviewerError(f"Cannot read the recipe {source}. {error.strerror}. The presets are: {names}.") from error
    except (ValueError, OctviewerError) as error:
        raise OctviewerError(f"Cannot use the recipe {source}. {error}") from error


def recipe_text(recipe: Recipe) -> str:
    steps = ({"name": step.name, "probability": step.probability, **step.settings} for step in recipe.steps)
    return "\n".join([f"format_version = {FORMAT_VERSION}\n", *(f"[[step]]\n{tomli_w.dumps(step)}" for step in steps)])


def save_recipe(recipe: Recipe, path: Path) -> None:
    if not recipe.steps:
        raise OctviewerError("The recipe has no steps to save.")
    try:
        write_atomically(path, recipe_text(recipe).encode())
    except OSError as error:
        raise OctviewerError(f"Cannot write {path}. {error.strerror}.") from error


def _step(table: object) -> Step:
    values = _lower(table) if isinstance(table, dict) else {}
    if not isinstance(name := values.pop("name", None), str):
        raise OctviewerError("Each [[step]] needs a name.")
    probability = values.pop("probability", 1)
    return Step(
        name.strip().lower(), probability, {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
    )


def _lower(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}
