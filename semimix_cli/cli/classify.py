"""`semimix classify`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import Describe, FitArgument, Reference, words_in
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def classify(
    job: Job, fit: FitArgument = None, describe: Describe = None, reference: Reference = None
) -> Delivery:
    """Each subject's class probabilities and random effects; who is in each class."""
    return jobs.classify(job.fitted(fit), job.name, words_in(describe), reference)
