from dataclasses import replace
from pathlib import Path

import click


@click.command()
@click.option("--prevalence", help="The share of your patients who have glaucoma, such as 10%.")
@click.option("--threshold", help="The probability from which a scan is called glaucoma.")
@click.option("--model", help="The glaucoma model to use, such as one that you fine-tuned.")
@click.option("--reset", is_flag=True, help="Forget all three first.")
def site(prevalence: str | None, threshold: str | None, model: str | None, reset: bool) -> None:
    """Show or set what this site's glaucoma results assume."""
    from octviewer.io.site import Site, load_site, save_site, share

    chosen = Site() if reset else load_site()
    if prevalence is not None:
        chosen = replace(chosen, prevalence=share(prevalence, "prevalence"))
    if threshold is not None:
        chosen = replace(chosen, threshold=share(threshold, "threshold"))
    if model is not None:
        from octviewer.models.glaucoma.prediction import load_model

        load_model(model)
        chosen = replace(chosen, glaucoma_model=str(Path(model).resolve()) if Path(model).is_dir() else model)
    if reset or (prevalence, threshold, model) != (None, None, None):
        save_site(chosen)
    click.echo(f"prevalence  {chosen.prevalence or 'that of the training set'}")
    click.echo(f"threshold   {chosen.threshold}")
    click.echo(f"model       {chosen.glaucoma_model or 'the shipped one'}")
