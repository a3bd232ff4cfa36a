"""`semimix fit`."""

from semimix_cli.cli.command import FORMAT_OPTIONS, PARALLEL_OPTIONS, SPEC_OPTIONS, command
from semimix_cli.cli.job import Delivery, Job
from semimix_cli.cli.options import AsRatios, SpecArgument


@command(FORMAT_OPTIONS, SPEC_OPTIONS, PARALLEL_OPTIONS)
def fit(job: Job, spec: SpecArgument, ratios: AsRatios = False) -> Delivery:
    """Fit a model: estimates, standard errors and intervals.

    The fit of NAME.yaml is saved as NAME.fit.json in this folder, unless -o or --json is given.
    """
    from semimix_cli.output.estimate_tables import estimate_columns, ratio_columns
    from semimix_cli.output.fit_file import default_fit_path, still_free
    from semimix_cli.output.fit_tables import fit_tables

    opened = job.spec(spec)
    default_file = None
    if job.output is None and not job.as_json:
        default_file = default_fit_path(opened.origin)
        job.writes(default_file)
    result = opened.result(job.runner)
    return Delivery(
        record=lambda: result,
        tables=lambda: fit_tables(result, job.name),
        csv=lambda: (
            ratio_columns(result) if ratios else estimate_columns(result, list(result.parameters))
        ),
        warnings=result.warnings,
        status=result.status,
        default_file=default_file and still_free(default_file, opened.origin),
    )
