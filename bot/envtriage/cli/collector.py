"""`envtriage collector`."""

from importlib.resources import files

import click


@click.command("collector")
def command() -> None:
    """Print the collector, a script that shows which GPU libraries really load.

    Run it with the Python of the program that fails:

    \b
        envtriage collector | python -
    """
    click.echo(files("envtriage").joinpath("assets/collect_env.py").read_bytes(), nl=False)
