"""`python -m shoreup`."""

from shoreup.cli import main

main(prog_name="shoreup")
