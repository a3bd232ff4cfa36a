"""`semimix classify`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import FitArgument
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def classify(job: Job, fit: FitArgument = None) -> Delivery:
    """Each subject's class probabilities and random effects."""
    return jobs.classify(job.fitted(fit), job.name)
