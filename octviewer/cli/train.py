from pathlib import Path
from typing import Annotated

import typer

from octviewer.cli.shared import Device

app = typer.Typer(help="Train a model.", no_args_is_help=True)


@app.command()
def boundaries(
    duke: Annotated[Path, typer.Option(help="The folder of Duke DME's Subject_01.mat to Subject_08.mat.")],
    tian: Annotated[Path, typer.Option(help="The folder of Tian's subject01.npz and so on.")],
    out: Annotated[Path, typer.Option(help="The new model's folder. A stopped run resumes from it.")],
    steps: Annotated[int, typer.Option(min=1)] = 20_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Device = None,
) -> None:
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
            typer.echo(f"step {step}/{steps}  loss {sum(losses) / len(losses):.3f}")
            losses.clear()
    typer.echo(f"The model is in {out}.")
