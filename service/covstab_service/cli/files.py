"""`covstab inspect`, `fit` and `assess`: the commands that start from a user's file."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from covstab.data.options import ReadOptions
from covstab_service.cli.running import FOLDER, Command, destination, run_study, study_options

ESTIMATORS = (
    *("glasso", "mtp2", "thresholded_mtp2", "sample", "diagonal", "equal_weight", "ledoit_wolf", "oas"),
    *("nonlinear_shrinkage", "factor", "bayes"),
)
_PARAMETERS = (
    *("lam", "standardize", "penalize_diagonal", "scatter", "half_life"),
    *("factors", "threshold", "scaled", "df", "scale"),
)
_FIT_FILES = ("covariance.csv", "precision.csv", "edges.csv", "weights.csv")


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
    returns = click.option("--returns", is_flag=True, help="Short for --values returns.")
    file = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
    return file(prices(returns(command)))


def read_options(prices: bool, returns: bool, **flags: Any) -> ReadOptions:
    from covstab.spec.validation import parse

    given = {name: value for name, value in flags.items() if value not in (None, ())}
    lists = {name: _split(value) for name, value in given.items() if isinstance(value, tuple)}
    if prices or returns:
        meant = "prices" if prices else "returns"
        if (prices and returns) or given.setdefault("values", meant) != meant:
            raise click.UsageError("give only one of --prices, --returns and --values")
    return parse(ReadOptions, given | lists)


def _split(values: tuple[str, ...]) -> list[str]:
    """At commas, except within double quotes, since a column's name may hold one."""
    import csv

    return [item for row in csv.reader(values, skipinitialspace=True) for item in row]


@click.command()
@file_options
def inspect(file: Path, **flags: Any) -> None:
    """Say how a file is understood, and what the checks find."""
    from covstab.data import describe

    summary = describe(file, read_options(**flags))
    click.echo(summary)
    if summary.errors:
        raise SystemExit(1)


def portfolio_options(command: Command) -> Command:
    short = click.option("--short", is_flag=True, help="Let the portfolio sell short.")
    cap = click.option("--max-weight", type=float, help="A cap on the size of each weight, such as 0.1.")
    return short(cap(command))


def _taken(flags: dict[str, Any], *names: str) -> dict[str, Any]:
    """Removes these flags, and returns those of them that were given."""
    values = {name: flags.pop(name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


@click.command()
@click.option(
    "--estimator",
    type=click.Choice(ESTIMATORS, case_sensitive=False),
    help="[default: glasso with --lam, else mtp2]",
)
@click.option("--lam", metavar="NUMBER|ebic|cv", help="The l1 penalty, or the rule that chooses it.")
@click.option(
    "--standardize/--no-standardize",
    default=None,
    help="Fit the correlation matrix, and scale back.  [default: with ebic or cv]",
)
@click.option("--penalize-diagonal/--no-penalize-diagonal", default=None, help="[default: with a number]")
@click.option(
    "--scatter",
    type=click.Choice(["sample", "rank", "polychoric"]),
    help="rank resists outliers, and polychoric is for ordinal items.",
)
@click.option("--half-life", type=float, help="The age, in rows, at which a row weighs half.")
@click.option("--factors", type=int, help="Of factor.  [default: chosen from the rows]")
@click.option("--threshold", type=float, help="Of factor and thresholded_mtp2.")
@click.option("--scaled", is_flag=True, default=None, help="Of diagonal.")
@click.option("--df", type=int, help="Of bayes.")
@click.option("--scale", type=float, help="Of bayes.")
@click.option("--window", type=click.IntRange(2), help="Fit only the last so many rows.")
@click.option("--center/--no-center", default=None, help="--no-center takes the mean to be zero.")
@portfolio_options
@click.option("--target", type=float, help="The portfolio's mean return a row.  [default: minimum variance]")
@click.option("--matrix", is_flag=True, help="The file holds a covariance matrix, not rows.")
@click.option("--out", type=FOLDER, metavar="DIR", help="Where the tables go.  [default: results/NAME-fit]")
@file_options
def fit(file: Path, estimator: str | None, matrix: bool, out: Path | None, **flags: Any) -> None:
    """Fit one estimator to a file, and save its covariance, precision and edges, and weights for returns."""
    from covstab.fitting import fit_file, fit_matrix
    from covstab.results.folder import claim, write_files
    from covstab.text import listed

    parameters, of_rows = _taken(flags, *_PARAMETERS), _taken(flags, "window", "center")
    terms = _taken(flags, "max_weight", "target") | ({"short": True} if flags.pop("short") else {})
    entry = {"kind": estimator or ("glasso" if "lam" in parameters else "mtp2"), **parameters}
    if matrix and of_rows:
        raise click.UsageError("--window and --no-center need rows, which a covariance matrix does not have")
    options = read_options(**flags)
    folder, origin = destination(out, file, "-fit")
    weighted = terms or options.values != "observations"
    claim(folder, [name for name in _FIT_FILES if weighted or name != "weights.csv"], origin)
    if matrix:
        fitted = fit_matrix(file, options, entry, terms)
    else:
        fitted = fit_file(file, options, entry, terms, **of_rows)
    files = fitted.files()
    write_files(folder, files, origin, outdates=_FIT_FILES)
    click.echo(f"{fitted}\n\n{listed(files)} are in {folder}")


@click.command()
@portfolio_options
@click.option("--n", type=click.IntRange(2), help="Rows that each fit gets.  [default: from the file]")
@click.option(
    "--replications", type=click.IntRange(1), help="The most folds to fit, where rows have no order."
)
@click.option("--seed", type=int, default=0, help="Decides every random draw.")
@click.option("--crisis", nargs=2, metavar="START END", help="Also mix in rows from between these dates.")
@click.option("--print-spec", is_flag=True, help="Print the spec, to edit or submit, and do not run it.")
@study_options
@file_options
def assess(file: Path, print_spec: bool, **flags: Any) -> None:
    """Rank estimators on held-out rows of a file, recommend one, and find the edges that can be trusted."""
    import yaml

    from covstab.assessment import prepare_assessment

    options = {name: flags.pop(name) for name in ("out", "ray_address", "local", "validate_only")}
    choices = _taken(flags, "short", "max_weight", "n", "replications", "seed", "crisis")
    spec, read = prepare_assessment(
        file, **choices, **read_options(**flags).model_dump(exclude_defaults=True)
    )
    if print_spec:
        click.echo(yaml.safe_dump(spec.model_dump(mode="json", exclude_defaults=True), sort_keys=False))
        return
    run_study(spec, file, read=read, **options)
