"""The `covstab` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
from typing import Any

import click

import covstab
from covstab_service.cli import files, planning, remote, running, serving


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """What the user can put right is one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from error
        except KeyboardInterrupt as interrupt:
            click.echo(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), err=True)
            raise SystemExit(130) from None
        except Exception as error:
            if not _is_explained(error):
                raise
            lines = [" ".join(str(error).split()), *getattr(error, "__notes__", ())]
            raise click.ClickException("\n".join(lines)) from error


def _is_explained(error: Exception) -> bool:
    import sqlite3

    from covstab_client import ServiceError
    from covstab_service.state.disk import StateError

    ours = covstab.CovstabError | covstab.StudyError | ServiceError | StateError
    machine = isinstance(error, OSError | sqlite3.DatabaseError | MemoryError)
    return isinstance(error, ours) or (machine and not isinstance(error, BrokenPipeError))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(covstab.__version__, prog_name="covstab")
def main() -> None:
    """How accurate is a covariance or precision estimator, and how far does contamination move it?

    Start with: covstab run quickstart
    """
    # A short command would spend a fifth of its time searching its imports for garbage, and again at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


for command in (
    *(running.run, running.presets),
    *(files.inspect, files.fit, files.assess, planning.plan),
    *(serving.serve, serving.token, serving.backup),
    *(remote.submit, remote.jobs, remote.fetch, remote.cancel),
):
    main.add_command(command)
