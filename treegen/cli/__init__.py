"""The command line. Commands import what they need when they run, so that start-up stays short."""

from treegen.cli.app import app, main

__all__ = ["app", "main"]
