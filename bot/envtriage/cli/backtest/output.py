"""Shows a back-test's result: in the terminal, as JSON, or as a page."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from envtriage.backtest.page import render_page
from envtriage.backtest.rows import Row
from envtriage.backtest.summary import Summary, summarise
from envtriage.cli.backtest.run import Run
from envtriage.cli.inputs import UnreadableInput
from envtriage.cli.terminal import open_console, plain, table

_MOST_PROBLEMS, _MOST_EXAMPLES = 10, 5


def report(run: Run, html: Path | None) -> None:
    if run.rows or not run.problems:
        incomplete = ["This is incomplete: not everything could be read."] if run.problems else []
        summary = summarise(run.source, run.rows, [*incomplete, *run.remarks])
        # The page comes first, since the reader of a pipe may leave early.
        if html:
            _write_page(html, summary, run.rows)
        if run.with_json:
            sys.stdout.writelines(f"{row.json}\n" for row in run.rows)
        else:
            _show_summary(summary, suggest_page=not html)
    for problem in run.problems[:_MOST_PROBLEMS]:
        click.echo(f"Error: {plain(problem)}", err=True)
    if len(run.problems) > _MOST_PROBLEMS:
        click.echo(f"There are {len(run.problems) - _MOST_PROBLEMS:,} more errors.", err=True)


def _write_page(path: Path, summary: Summary, rows: Sequence[Row]) -> None:
    try:
        path.write_bytes(render_page(summary, rows))
    except OSError as error:
        raise UnreadableInput(f"cannot write {str(path)!r}: {error.strerror}") from None
    click.echo(f"Wrote {path}", err=True)


def _show_summary(summary: Summary, suggest_page: bool) -> None:
    console = open_console()
    period = f", opened {summary.period}" if summary.period else ""
    console.print(plain(f"{summary.source}: {summary.issues:,} issue{'s' * (summary.issues != 1)}{period}", "bold"))
    counts = [
        ("Readable report", summary.with_report),
        ("Would get a comment", summary.commented),
        ("Suspected cause", summary.diagnosed),
        ("Report requested", summary.asked),
        *((f"Left alone: {reason}", count) for reason, count in summary.left_alone.items()),
    ]
    causes = [
        (cause, f"{len(numbers):,}", " ".join(f"#{number}" for number in numbers[:_MOST_EXAMPLES]))
        for cause, numbers in summary.causes.items()
    ]
    reception = [
        (
            r.cause,
            f"{r.said:,}",
            "unknown" if r.label_removed is None else f"{r.label_removed:,}",
            f"{r.thumbed_down:,}",
        )
        for r in summary.reception
    ]
    for headings, lines in (
        (("", "Issues", "Share"), [(what, f"{count:,}", summary.share(count)) for what, count in counts]),
        (("Lead cause", "Issues", "For example"), causes),
        (("The running bot said", "Issues", "Label removed", "Thumbs-down"), reception),
    ):
        if lines:
            result = table(*headings)
            for line in lines:
                result.add_row(*map(plain, line))
            console.print("", result)
    hints = ["Add --html FILE to read each comment beside its evidence."] if suggest_page and summary.commented else []
    console.print()
    for remark in (*summary.remarks, *hints):
        console.print(plain(remark, "dim"))
