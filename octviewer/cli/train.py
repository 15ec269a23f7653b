from pathlib import Path

import click

from octviewer.cli.shared import PATH, device_option

train = click.Group("train", help="Train a model.")


@train.command()
@click.option("--duke", required=True, type=PATH, help="The folder of Duke DME's Subject_01.mat to Subject_08.mat.")
@click.option("--tian", required=True, type=PATH, help="The folder of Tian's subject01.npz and so on.")
@click.option("--out", required=True, type=PATH, help="The new model's folder. A stopped run resumes from it.")
@click.option("--steps", default=20_000, type=click.IntRange(1))
@click.option("--seed", default=0, type=click.IntRange(0))
@device_option
def boundaries(duke: Path, tian: Path, out: Path, steps: int, seed: int, device: str | None) -> None:
    """Train the shipped boundary model afresh."""
    from octviewer.models.card import MODELS, BoundaryCard, load_card
    from octviewer.models.datasets import duke_training_scans, tian_scans
    from octviewer.models.training import train_boundaries

    retrain = f"octviewer train boundaries --duke DUKE --tian TIAN --out MODEL --steps {steps} --seed {seed}"
    card = load_card(MODELS["retina-layers"], BoundaryCard)
    card = card.model_copy(update={"name": out.resolve().name, "retrain": retrain, "accuracy": []})
    losses = []
    for step, loss in train_boundaries(duke_training_scans(duke) + tian_scans(tian), card, out, steps, seed, device):
        losses.append(loss)
        if step % 250 == 0 or step == steps:
            click.echo(f"step {step}/{steps}  loss {sum(losses) / len(losses):.3f}")
            losses.clear()
    click.echo(f"The model is in {out}.")
