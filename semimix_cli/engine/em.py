"""The EM algorithm, with the baseline profiled out of the M-step."""

from typing import cast

from semimix_cli.engine.likelihood import Evaluation, LatentEvaluation, LatentLikelihood, Point
from semimix_cli.engine.newton import Ascent, Stop, improve, line_search, survey
from semimix_cli.engine.region import Region

MAX_ITERATIONS = 20_000


def _profiled(expected: LatentEvaluation) -> LatentEvaluation:
    """Breslow's baseline for the current posteriors, where that is an improvement."""
    refreshed = expected.likelihood.evaluate(expected.refreshed())
    return refreshed if refreshed.loglik > expected.loglik else expected


def partial_m_step(expected: LatentEvaluation, region: Region) -> Point:
    """Raise the expected complete-data log-likelihood by one Newton step."""
    return improve(expected.likelihood, _profiled(expected), region).point


def m_step(expected: LatentEvaluation, region: Region) -> Point:
    """Maximise the expected complete-data log-likelihood."""
    ascent = survey(_profiled(expected), region)
    for _ in range(50):
        found = line_search(expected.likelihood, ascent)
        if found is None:
            break
        if ascent.decrement < 1e-3:  # Newton's next decrement would be about its square
            return found[0].point
        ascent = survey(found[0], region)
    return ascent.point


def em_step(evaluation: Evaluation, region: Region) -> LatentEvaluation:
    """One cheap step that never lowers the likelihood."""
    latent = cast(LatentEvaluation, evaluation)
    return latent.likelihood.evaluate(partial_m_step(latent.expected(), region))


def maximise_by_em(
    likelihood: LatentLikelihood,
    start: Point,
    region: Region,
    *,
    tolerance: float,
    max_iterations: int = MAX_ITERATIONS,
) -> Ascent:
    """Iterate EM until the Newton decrement, not the last gain, is below `tolerance`."""
    evaluation = likelihood.evaluate(start)
    for iteration in range(1, max_iterations + 1):
        previous = evaluation.loglik
        evaluation = likelihood.evaluate(m_step(evaluation.expected(), region))
        # EM gains less than Newton would, so the costly check waits for a small gain.
        if (
            evaluation.loglik - previous < max(tolerance, 1e-14 * abs(previous))
            and not iteration % 5
        ):
            ascent = survey(evaluation, region)
            if ascent.decrement <= tolerance:
                return ascent.stopped(iteration, Stop.CONVERGED)
    return survey(evaluation, region).stopped(max_iterations, Stop.RAN_OUT)
