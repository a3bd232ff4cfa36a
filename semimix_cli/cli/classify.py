"""`semimix classify`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import FitArgument


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def classify(job: Job, fit: FitArgument = None) -> Delivery:
    """Each subject's class probabilities and random effects."""
    fitted = job.fitted(fit)

    from semimix_cli.workflow.classifying import memberships

    found = memberships(fitted)
    return Delivery(
        record=lambda: found.record(job.name),
        tables=lambda: found.tables(job.name),
        csv=lambda: found.subjects,
        status=fitted.result.status,
    )
