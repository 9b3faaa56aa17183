"""The command line: a thin layer over `rbmjax.jobs`, with one file per command."""

from rbmjax.cli.entry import main

__all__ = ["main"]
