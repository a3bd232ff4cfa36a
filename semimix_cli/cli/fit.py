"""`semimix fit`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Job
from semimix_cli.cli.options import AsRatios, SpecArgument
from semimix_cli.output.delivery import Delivery
lazy from semimix_cli.api import jobs
lazy from semimix_cli.output.fit_file import default_fit_path, still_free


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def fit(job: Job, spec: SpecArgument, ratios: AsRatios = False) -> Delivery:
    """Fit a model: estimates, standard errors and intervals.

    The fit of NAME.yaml is saved as NAME.fit.json in this folder, unless -o or --json is given.
    """
    opened = job.spec(spec)
    if job.output is None and not job.as_json:
        job.default_file = default_fit_path(opened.origin)
        job.writes(job.default_file)
    result = opened.result(job.runner)
    job.default_file = job.default_file and still_free(job.default_file, opened.origin)
    return jobs.fit(result, job.name, ratios)
