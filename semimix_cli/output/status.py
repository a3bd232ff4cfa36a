"""What the status of a fit means for whoever reads it."""

FAILED_STATUSES = ("not_converged", "not_identified")
STATUS_TEXT = {
    "converged": "converged",
    "boundary": "boundary: an estimate is infinite or on a constraint",
    "not_converged": "not_converged: do not report these estimates",
    "not_identified": "not_identified: do not report these estimates",
}
