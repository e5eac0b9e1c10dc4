"""`covstab plan`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from covstab_service.cli.files import file_options, read_options
from covstab_service.cli.running import FOLDER, destination

TABLE = "sample_sizes.csv"


@click.command()
@click.option("--above", type=float, help="Seek the edges with a larger partial correlation.  [default: 0.1]")
@click.option("--recall", type=float, help="The share of them to find.  [default: 0.8]")
@click.option(
    "--method",
    type=click.Choice(["trusted", "ebic"]),
    help="Found means trusted by the edge test, or selected by glasso with EBIC.  [default: trusted]",
)
@click.option("--lam", type=float, help="The penalty of the fit taken as the truth.  [default: by EBIC]")
@click.option("--replications", type=int, help="Files of each size.  [default: from the number of columns]")
@click.option("--seed", type=int, help="Decides every random draw.")
@click.option("--out", type=FOLDER, metavar="DIR", help="Where the table goes.  [default: results/NAME-plan]")
@file_options
def plan(file: Path, out: Path | None, **flags: Any) -> None:
    """Say how many rows it takes to find the edges of a file's network."""
    from covstab.planning import Goal, plan_sample_size
    from covstab.results.exports import to_csv
    from covstab.results.folder import claim, write_files

    goal = {name: value for name in Goal.model_fields if (value := flags.pop(name)) is not None}
    folder, origin = destination(out, file, "-plan")
    claim(folder, [TABLE], origin)
    planned = plan_sample_size(file, **goal, **read_options(**flags).model_dump(exclude_defaults=True))
    write_files(folder, {TABLE: to_csv(planned.table)}, origin)
    click.echo(f"{planned.summary()}\n\n{TABLE} is in {folder}")
