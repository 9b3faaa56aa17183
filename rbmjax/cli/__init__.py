"""The command line: a thin layer over `rbmjax.runs`, with one file per command."""

from rbmjax.cli.app import main

__all__ = ["main"]
