"""`shoreup demo`."""

import click


@click.command()
def demo() -> None:
    """Run the whole loop on digits, in a few seconds."""
