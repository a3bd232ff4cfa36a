"""`semimix check`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import SpecArgument
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs


@command(FORMAT_OPTIONS, SPEC_OPTIONS)
def check(job: Job, spec: SpecArgument) -> Delivery:
    """Describe the data as they would be fitted."""
    return jobs.check(job.spec(spec), job.runner)
