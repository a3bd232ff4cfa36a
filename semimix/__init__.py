"""Semiparametric models and their mixtures, with likelihood-ratio intervals. Start with `fit`."""

from semimix_cli import __version__
from semimix_cli.api.examples import example
from semimix_cli.api.fit import Fit
from semimix_cli.api.functions import Simulation, check, fit, init, load, select, simulate, study
from semimix_cli.api.schemas import schema
from semimix_cli.errors import InputError

__all__ = [
    "Fit",
    "InputError",
    "Simulation",
    "__version__",
    "check",
    "example",
    "fit",
    "init",
    "load",
    "schema",
    "select",
    "simulate",
    "study",
]
