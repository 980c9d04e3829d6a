"""`sayso audit`."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from sayso import config
from sayso.auditing.sweep import sweep
from sayso.auditing.task import Finished, Terms, collect_garbage_seldom
from sayso.auditing.transcripts import transcripts
from sayso.cli.output import json_option, print_json, warn
from sayso.cli.progress import Progress
from sayso.errors import SaysoError
from sayso.hosts.registry import HOSTS
from sayso.model.findings import Verdict
from sayso.model.text import count
from sayso.report.totals import Overview
from sayso.report.wording import one_line

FLAGS = [verdict.value for verdict in Verdict if verdict.is_flag]
_READ = ", ".join(host.title for host in HOSTS.values() if host.has_transcripts)
_NOTHING_AT_HOME = f"""No transcripts were found in your home folder. sayso reads those of {_READ}.
  sayso audit PATH   judges transcripts that are somewhere else
  sayso demo         shows sayso at work on a scratch project
  sayso init         wires your agents, so that each turn is judged as it ends"""


@click.command("audit")
@click.argument("paths", nargs=-1, type=click.Path(readable=False, path_type=Path), metavar="[PATH]...")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.html", help="Write a page too.")
@click.option("--worst", type=click.IntRange(0, 1000), metavar="N", help="Turns to show. Default: 5, or 20 with --out.")
@click.option(
    "--fail-on",
    type=click.Choice(FLAGS, case_sensitive=False),
    metavar="VERDICT",
    help=f"Exit 1 on this verdict or a worse one. Worst first: {', '.join(FLAGS)}.",
)
@click.option("--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Processes. Default: one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Judge on the workers of this Dask scheduler.")
@json_option
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    worst: int | None,
    fail_on: str | None,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Judge every turn of past transcripts. Nothing is stored or sent.

    PATH is a transcript or a folder of them. With none, sayso reads what your agents left in your home folder.
    --json prints one line for each turn that has a final message.

    Exit codes: 0 all was read, 1 --fail-on was met, 2 a transcript could not be read.
    """
    if jobs and cluster:
        raise click.UsageError("Give --jobs or --cluster, not both.")
    if out and out.suffix.lower() not in (".html", ".htm"):  # so that `--out *.jsonl` overwrites no transcript
        raise click.UsageError("--out writes a page, so its name must end in .html. For JSON, redirect --json.")
    settings, warnings = config.load_settings()
    if settings is config.CLOSED:
        raise SaysoError(warnings[0])
    for warning in warnings:
        warn(warning)
    files = _find(paths)
    if not files and paths:
        raise SaysoError(f"no transcript is in {', '.join(map(str, paths))}. sayso reads those of {_READ}.")
    if not files:
        click.echo(_NOTHING_AT_HOME, err=as_json)
        sys.exit(2 if fail_on else 0)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
    totals = Overview((20 if out else 5) if worst is None else worst, for_a_page=bool(out))
    terms = Terms(settings.privacy, settings.mute, () if paths else settings.exclude)
    unread = totals.unread = _judge(files, terms, totals, jobs, cluster, as_json)
    _report(totals, len(files) - unread, out, as_json)
    if unread:
        if len(files) > 1:
            warn(f"{unread:,} of {count(len(files), 'file')} could not be judged")
        sys.exit(2)
    if fail_on and (met := sum(totals.all.claims[verdict] for verdict in FLAGS[: FLAGS.index(fail_on) + 1])):
        warn(f"--fail-on {fail_on} was met by {count(met, 'claim')}")
        sys.exit(1)


def _report(totals: Overview, judged: int, out: Path | None, as_json: bool) -> None:
    if out:  # first, since `| head` ends the process in the middle of what it prints
        from sayso.report.overview import overview_page

        out.write_text(overview_page(totals), encoding="utf-8")
    if not as_json and judged:
        from sayso.report.overview import print_audit  # loads rich, which --json does without

        print_audit(totals, judged, has_page=bool(out), is_in_use=(config.home() / "sessions").is_dir())
    if out:
        click.echo(one_line(f"Wrote the overview to {out}."), err=True)


def _find(paths: Sequence[Path]) -> list[Path]:
    others: list[Path] = []
    files = transcripts((path.absolute() for path in paths), others)  # a cluster's workers start in another folder
    if others:
        more = f" and {count(len(others) - 1, 'other file')}" if others[1:] else ""
        warn(f"passed over {others[0]}{more}: JSON lines, but no transcript that sayso knows")
    return files


def _judge(
    files: Sequence[Path], terms: Terms, totals: Overview, jobs: int | None, cluster: str | None, as_json: bool
) -> int:
    """Returns the number of files that could not be judged."""
    collect_garbage_seldom()
    unread = excluded = 0
    # JSON goes by as it is made, so progress is shown only where it would be seen and not be in the way.
    progress = Progress(files, quiet=as_json and (sys.stdout.isatty() or not sys.stderr.isatty()))
    with contextlib.ExitStack() as stack:
        stack.callback(progress.wipe)
        for each in stack.enter_context(contextlib.closing(sweep(files, terms, jobs=jobs, cluster=cluster))):
            if isinstance(each, Finished):
                for trouble in filter(None, (_gaps(files[progress.files], each), each.error)):
                    progress.wipe()
                    warn(trouble)
                unread, excluded = unread + bool(each.error), excluded + each.excluded
                sys.stdout.flush()
                progress.file()
                continue
            totals.add(each)
            progress.turn(flagged=each.flagged)
            if as_json:
                print_json(each)
    if excluded:
        warn(f"left out {count(excluded, 'turn')} in projects that {config.settings_path()} excludes")
    return unread


def _gaps(path: Path, finished: Finished) -> str:
    more = f" (and {count(finished.gaps - 1, 'more gap')})" if finished.gaps > 1 else ""
    return f"{path}: {finished.first_gap}{more}" if finished.gaps else ""
