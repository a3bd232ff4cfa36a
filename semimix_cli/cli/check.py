"""`semimix check`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import SpecArgument


@command(FORMAT_OPTIONS, SPEC_OPTIONS)
def check(job: Job, spec: SpecArgument) -> Delivery:
    """Describe the data as they would be fitted."""
    opened = job.spec(spec)
    loaded = opened.load(job.runner)

    from semimix_cli.data.summary import describe
    from semimix_cli.output.data_tables import counts_table, data_tables

    summary = describe(opened.spec, loaded)
    return Delivery(
        record=lambda: summary,
        tables=lambda: data_tables(summary, job.name),
        csv=lambda: counts_table(summary),
        warnings=summary.warnings,
    )
