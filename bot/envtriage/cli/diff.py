"""`envtriage diff`."""

import json

import click

from envtriage.cli.inputs import UnreadableInput, read_input
from envtriage.diagnosis import Machine, machines_in
from envtriage.diagnosis.case.differences import are_comparable, differences
from envtriage.triage.thread.secrets import read_masked


@click.command("diff")
@click.option("--json", "as_json", is_flag=True, help="Print the differences as JSON.")
@click.argument("left", metavar="A")
@click.argument("right", metavar="B")
def command(left: str, right: str, as_json: bool) -> None:
    """Show what differs between two reports, the most suspect first.

    Across formats, only what both state is compared. Exits 2 if an input cannot be read or holds no single report.
    """
    machines = _machine(left), _machine(right)
    found = differences(*machines)
    if not found and not are_comparable(*machines):
        raise UnreadableInput("the two reports state nothing in common; run the same collector on both machines")
    if as_json:
        rows = [{"subject": row.subject, "a": row.left, "b": row.right} for row in found]
        click.echo(json.dumps({"schema": 1, "a": left, "b": right, "differences": rows}))
    elif found:
        from envtriage.cli.terminal import open_console, plain, table

        rows_table = table("What", left, right)
        for row in found:
            rows_table.add_row(plain(row.subject), plain(row.left or "not listed"), plain(row.right or "not listed"))
        open_console().print(rows_table)
    else:
        click.echo("Nothing differs in what both reports state.")


def _machine(name: str) -> Machine:
    machines = machines_in(read_masked(read_input(name)))
    whole = [machine for machine in machines if machine.whole] or machines
    if not whole:
        raise UnreadableInput(f"{name!r} holds no environment report")
    if len(whole) > 1:
        lines = " and ".join(str(machine.reports[0].line) for machine in whole[:2])
        raise UnreadableInput(f"{name!r} holds several reports (at lines {lines}); give each a file of its own")
    return whole[0]
