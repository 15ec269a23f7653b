from pathlib import Path

import click

from octviewer.cli.shared import PATH, axes_option, device_option

train = click.Group("train", help="Train a model.")


@train.command()
@click.option("--duke", required=True, type=PATH, help="The folder of Duke DME's Subject_01.mat and so on.")
@click.option("--tian", type=PATH, help="The folder of Tian's subject01.npz and so on.")
@click.option("--out", required=True, type=PATH, help="The new model's folder. A stopped run resumes from it.")
@click.option("--steps", default=16_000, type=click.IntRange(1))
@click.option("--seed", default=0, type=click.IntRange(0))
@click.option(
    "--subject", "subjects", multiple=True, default=list(range(1, 9)), help="A Duke subject. By default, 1 to 8."
)
@device_option
def boundaries(
    duke: Path, tian: Path | None, out: Path, steps: int, seed: int, subjects: list[int], device: str | None
) -> None:
    """Train the shipped boundary model afresh."""
    from octviewer.models.card import MODELS, BoundaryCard, load_card
    from octviewer.models.datasets import duke_scans, phantom_scans, tian_scans
    from octviewer.models.training import train_boundaries

    retrain = f"octviewer train boundaries --duke DUKE --tian TIAN --out MODEL --steps {steps} --seed {seed}"
    card = load_card(MODELS["retina-layers"], BoundaryCard)
    card = card.model_copy(update={"name": out.resolve().name, "retrain": retrain, "accuracy": []})
    scans, losses = duke_scans(duke, subjects) + (tian_scans(tian) if tian else []) + phantom_scans(6), []
    for step, loss in train_boundaries(scans, card, out, steps, seed, device):
        losses.append(loss)
        if step % 250 == 0 or step == steps:
            click.echo(f"step {step}/{steps}  loss {sum(losses) / len(losses):.3f}")
            losses.clear()
    click.echo(f"The model is in {out}.")


@train.command()
@click.argument("folder", type=PATH)
@click.argument("table", type=PATH)
@click.option("--out", required=True, type=PATH, help="The new model's folder. A stopped run resumes from it.")
@click.option(
    "--preset",
    type=click.Choice(["aligned", "dense", "dense-small", "maetschke"]),
    help="The network to train afresh: the shipped kind (the default), the 3D dense network at 100 x 100 x 128, "
    "that network scaled down, or Maetschke's CNN.",
)
@click.option("--start", metavar="MODEL", help="Fine-tune this model, such as glaucoma-cirrus, instead.")
@click.option(
    "--pretrained", type=PATH, help="For the aligned network: ResNet-18's weights, as safetensors, to begin with."
)
@click.option("--macula", "maculae", multiple=True, type=PATH, help="A macular cube, for the gate to learn to refuse.")
@click.option("--scanner", help="Which scanner took the cubes, where their files do not say.")
@click.option("--folds", default=5, type=click.IntRange(2), help="Parts to split the patients into.")
@click.option(
    "--networks", type=click.IntRange(1), help="How many to train; each holds out a fold. By default, one a fold."
)
@click.option("--epochs", type=click.IntRange(1), help="In place of the preset's.")
@axes_option
@device_option
def glaucoma(
    folder: Path,
    table: Path,
    out: Path,
    preset: str | None,
    start: str | None,
    pretrained: Path | None,
    maculae: list[Path],
    scanner: str | None,
    folds: int,
    networks: int | None,
    epochs: int | None,
    axes: str | None,
    device: str | None,
) -> None:
    """Train or fine-tune a glaucoma model on the disc cubes in FOLDER.

    TABLE is a CSV file with the columns file, label (glaucoma or normal) and patient.
    """
    from octviewer.io.label_table import read_label_table
    from octviewer.models.glaucoma.cohort import load_cohort
    from octviewer.models.glaucoma.prediction import load_model
    from octviewer.models.glaucoma.recipes import PRESETS
    from octviewer.models.glaucoma.training import Plan, train_glaucoma

    if start and (preset or pretrained):
        raise click.UsageError("A fine-tuned model keeps its network: --start goes without --preset and --pretrained.")
    parent = load_model(start, device) if start else None
    recipe = parent.card.recipe if parent else PRESETS[preset or "aligned"]
    recipe = recipe.model_copy(update={"epochs": epochs or recipe.epochs, "rate": recipe.rate / (4 if parent else 1)})
    networks = networks or folds
    origin = f"--start {parent.card.name}" if parent else f"--preset {preset or 'aligned'}"
    command = f"octviewer train glaucoma FOLDER TABLE --out MODEL {origin}{' --pretrained WEIGHTS' * bool(pretrained)}"
    command += f" --folds {folds} --networks {networks} --epochs {recipe.epochs}"
    cohort = load_cohort(read_label_table(table), folder, recipe.grid, axes)
    for line in train_glaucoma(
        cohort, Plan(recipe, folds, networks, command, scanner, parent, pretrained, maculae), out, device
    ):
        click.echo(line)
