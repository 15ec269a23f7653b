from dataclasses import replace
from pathlib import Path

import click

from octviewer.cli.shared import PATH


@click.command()
@click.option("--prevalence", help="The share of your patients who have glaucoma, such as 10%.")
@click.option("--threshold", help="The probability from which a scan is called glaucoma.")
@click.option("--model", help="A glaucoma or a boundary model to use in place of the shipped one.")
@click.option("--reference", type=PATH, help="Normal ranges, as octviewer reference builds them.")
@click.option("--reset", is_flag=True, help="Forget all of these first.")
def site(prevalence: str | None, threshold: str | None, model: str | None, reference: Path | None, reset: bool) -> None:
    """Show or set this site's models and normal ranges, and what its glaucoma results assume."""
    from octviewer.io.site import Site, load_site, save_site, share

    chosen = Site() if reset else load_site()
    if prevalence is not None:
        chosen = replace(chosen, prevalence=share(prevalence, "prevalence"))
    if threshold is not None:
        chosen = replace(chosen, threshold=share(threshold, "threshold"))
    if model is not None:
        from octviewer.models.card import model_folder, task_of

        place = str(Path(model).resolve()) if Path(model).is_dir() else model
        is_glaucoma = task_of(model_folder(model)) == "glaucoma"
        chosen = replace(chosen, glaucoma_model=place) if is_glaucoma else replace(chosen, boundary_model=place)
    if reference:
        from octviewer.io.reference_file import load_reference

        load_reference(reference)
        chosen = replace(chosen, reference=str(reference.resolve()))
    if reset or reference or (prevalence, threshold, model) != (None, None, None):
        save_site(chosen)
    click.echo(f"prevalence      {chosen.prevalence or 'that of the training set'}")
    click.echo(f"threshold       {chosen.threshold}")
    click.echo(f"glaucoma model  {chosen.glaucoma_model or 'the shipped one'}")
    click.echo(f"boundary model  {chosen.boundary_model or 'the shipped one'}")
    click.echo(f"reference       {chosen.reference or 'none'}")
