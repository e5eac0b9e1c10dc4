"""`covstab inspect`, `fit` and `assess`: the commands that start from a user's file."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from covstab.data.options import ReadOptions
from covstab_service.cli.running import FOLDER, Command, run_study, study_options

SHOWN_EDGES = 10


def file_options(command: Command) -> Command:
    """Gives a command the argument `file`, and a flag for each way of reading it."""
    for name, field in reversed(ReadOptions.model_fields.items()):
        settings: dict[str, Any] = {"help": field.description, "default": None}
        forms = [field.annotation, *get_args(field.annotation)]
        if choices := [get_args(form) for form in forms if get_origin(form) is Literal]:
            settings["metavar"] = "|".join(choices[0])
        if get_origin(field.annotation) is tuple:
            settings |= {"multiple": True, "help": f"{field.description} Separate several with commas."}
        elif field.annotation is bool:
            settings["is_flag"] = True
        command = click.option(f"--{name.replace('_', '-')}", **settings)(command)
    prices = click.option("--prices", is_flag=True, help="Short for --values prices.")
    return click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))(
        prices(command)
    )


def _read_options(prices: bool, **flags: Any) -> ReadOptions:
    from covstab.spec.validation import parse

    given = {name: value for name, value in flags.items() if value not in (None, ())}
    lists = {name: _split(value) for name, value in given.items() if isinstance(value, tuple)}
    return parse(ReadOptions, given | lists | ({"values": "prices"} if prices else {}))


def _split(values: tuple[str, ...]) -> list[str]:
    """At commas, except within double quotes, since a column's name may hold one."""
    import csv

    return [item for row in csv.reader(values, skipinitialspace=True) for item in row]


@click.command()
@file_options
def inspect(file: Path, **flags: Any) -> None:
    """Say how a file is understood, and what the checks find."""
    from covstab.data import describe

    summary = describe(file, _read_options(**flags))
    click.echo(summary)
    if summary.errors:
        raise SystemExit(1)


@click.command()
@click.option(
    "--estimator",
    type=click.Choice(["glasso", "mtp2", "sample", "ledoit_wolf", "oas"], case_sensitive=False),
    help="[default: glasso with --lam, else mtp2]",
)
@click.option("--lam", type=float, help="The l1 penalty.")
@click.option("--standardize", is_flag=True, default=None, help="Fit the correlation matrix, and scale back.")
@click.option("--penalize-diagonal/--no-penalize-diagonal", default=None, help="[default: penalised]")
@click.option("--scatter", type=click.Choice(["sample", "rank"]), help="rank resists outliers.")
@click.option("--matrix", is_flag=True, help="The file holds a covariance matrix, not rows.")
@click.option("--out", type=FOLDER, metavar="DIR", help="Where the tables go.  [default: results/NAME]")
@file_options
def fit(file: Path, estimator: str | None, matrix: bool, out: Path | None, **flags: Any) -> None:
    """Fit one estimator to a file, and save its covariance, precision and edges."""
    from covstab.fitting import fit_file
    from covstab.results.exports import to_csv

    parameters = {name: flags.pop(name) for name in ("lam", "standardize", "penalize_diagonal", "scatter")}
    given = {name: value for name, value in parameters.items() if value is not None}
    kind = estimator or ("glasso" if "lam" in given else "mtp2")
    fitted = fit_file(file, _read_options(**flags), {"kind": kind, **given}, matrix)
    out = out or Path("results") / f"{file.stem}-fit"
    out.mkdir(parents=True, exist_ok=True)
    for name, table in fitted.tables.items():
        (out / f"{name}.csv").write_bytes(to_csv(table))
    if fitted.summary:
        click.echo(f"{fitted.summary}\n")
    edges = fitted.tables["edges"]
    click.echo(f"{fitted.estimator} has {len(edges):,} edges. The strongest, by partial correlation:")
    for source, target, strength in edges[:SHOWN_EDGES].itertuples(index=False):
        click.echo(f"  {strength:+.3f}  {source!r} - {target!r}")
    click.echo(f"\ncovariance.csv, precision.csv and edges.csv are in {out}")


@click.command()
@click.option("--n", type=click.IntRange(2), help="Rows that each fit gets.  [default: from the file]")
@click.option("--replications", type=click.IntRange(1), help="[default: from the number of columns]")
@click.option("--seed", type=int, default=0, help="Decides every random draw.")
@click.option("--crisis", nargs=2, metavar="START END", help="Also mix in rows from between these dates.")
@click.option("--print-spec", is_flag=True, help="Print the spec, to edit or submit, and do not run it.")
@study_options
@file_options
def assess(file: Path, print_spec: bool, **flags: Any) -> None:
    """Rank estimators on a file, choose lam, and find the edges that can be trusted."""
    import yaml

    from covstab.assessment import assessment_spec

    options = {name: flags.pop(name) for name in ("out", "ray_address", "local", "validate_only")}
    choices = {name: flags.pop(name) for name in ("n", "replications", "seed", "crisis")}
    spec = assessment_spec(file, **choices, **_read_options(**flags).model_dump(exclude_defaults=True))
    if print_spec:
        click.echo(yaml.safe_dump(spec.model_dump(mode="json", exclude_defaults=True), sort_keys=False))
        return
    run_study(spec, file, **options)
