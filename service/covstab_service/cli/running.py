"""`covstab run` and `covstab presets`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from covstab.result import Result
    from covstab.spec.sources import AlreadyRead
    from covstab.spec.spec import Spec

Command = TypeVar("Command", bound=Callable[..., Any])
FOLDER = click.Path(file_okay=False, path_type=Path)

ray_option = click.option(
    "--ray", "ray_address", metavar="ADDRESS", help="Join the cluster at HOST:PORT, or start one: embedded."
)


validate_option = click.option(
    "--validate-only", is_flag=True, help="Print the study's size and core seconds, and start nothing."
)


def study_options(command: Command) -> Command:
    """Gives a command the keyword arguments of `run_study`."""
    out = click.option(
        "--out", type=FOLDER, metavar="DIR", help="Where the results go.  [default: results/NAME]"
    )
    local = click.option("--local", is_flag=True, help="Use threads in this process, and no Ray.")
    return out(ray_option(local(validate_option(command))))


def spec_options(command: Command) -> Command:
    """Gives a command the arguments `spec`, `replications` and `seed`, which are those of `read_spec`."""
    replications = click.option("--replications", type=int, help="Override the spec's replications.")
    seed = click.option("--seed", type=int, help="Override the spec's seed.")
    return click.argument("spec", metavar="SPEC_OR_PRESET")(replications(seed(command)))


def read_spec(spec: str, **overrides: int | None) -> Spec:
    from covstab.spec.spec import load_spec

    return load_spec(spec, **overrides)


def destination(out: Path | None, source: str | Path, suffix: str = "") -> tuple[Path, str | None]:
    """The folder for what is made from `source`, a file or a name, and its `origin` if it is the default."""
    if out is not None:
        return out, None
    path = Path(source)
    origin = path.resolve() if path.is_file() else source
    return Path("results") / f"{path.stem}{suffix}", str(origin)


def run_study(
    spec: Spec,
    source: str | Path,
    out: Path | None,
    ray_address: str | None,
    local: bool,
    validate_only: bool,
    read: AlreadyRead | None = None,
) -> None:
    """Run a study with a progress bar, save its files and print its summary. It came from `source`."""
    from covstab.study.plan import Plan
    from covstab_service.settings import load_settings

    if local and ray_address:
        raise click.UsageError("give --ray or --local, not both")
    settings = load_settings(ray=ray_address)
    plan = Plan(spec, limits=settings.limits, read=read or {})
    if validate_only:
        click.echo(plan.size.model_dump_json())
        return
    from covstab.result import claim_result
    from covstab_service.foreground import run_resumably

    folder, origin = destination(out, source)
    claim_result(folder, spec, origin)
    show(run_resumably(plan, folder, origin, settings, local), folder)


def show(result: Result, out: Path) -> None:
    click.echo(result.summary())
    click.echo(f"\nThe tables and report.html are in {out}")


@click.command()
@spec_options
@study_options
def run(spec: str, replications: int | None, seed: int | None, **options: Any) -> None:
    """Run a study, from a YAML or JSON spec or a preset.

    If it is interrupted, the same command resumes it. With more replications, models or sample sizes, it
    reuses the work that is saved in the same folder.
    """
    run_study(read_spec(spec, replications=replications, seed=seed), spec, **options)


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the specs that come with covstab, or print one."""
    from covstab import presets

    names = presets.names()
    if name is None:
        for each in names:
            click.echo(f"{each:{max(map(len, names))}}  {presets.description(each)}")
    elif name in names:
        click.echo(presets.text(name).rstrip())
    else:
        raise click.ClickException(f"there is no preset {name!r}; the presets are {', '.join(names)}")
