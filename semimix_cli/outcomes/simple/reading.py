"""Reading a column of yes and no."""

import numpy as np

from semimix_cli.data.events import read_declared_events, read_plain_events
from semimix_cli.data.reading import Reading
from semimix_cli.outcomes.simple.data import Measured
from semimix_cli.outcomes.simple.section import ResponseSpec
from semimix_cli.terms.labels import MISSING


def read(section: ResponseSpec, reading: Reading) -> Measured:
    table, column = reading.subjects.table, section.column
    if not reading.request.outcomes:
        return Measured.of(np.zeros(table.n_rows))
    if section.event_values is None:
        codes = read_plain_events(table, column, "response.event_values")
    else:
        events, others = section.event_values, section.other_values
        codes = read_declared_events(table, column, events, others, "response.other_values")
    reading.selection.drop(codes == MISSING, f"missing {column}")
    return Measured.of(np.minimum(codes, 1).astype(float))
