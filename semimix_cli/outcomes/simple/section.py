"""The `response` section of a spec: a yes-or-no outcome."""

from typing import ClassVar

from semimix_cli.spec.faults import event_coding, repeated, required, term_faults, within
from semimix_cli.spec.outcome import OutcomeSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import Faults, Name, Terms, Values, key
from semimix_cli.terms.term import Term, columns_in, functions_in
from semimix_cli.words import listed, quoted


class ResponseSpec(OutcomeSection):
    name = "response"
    about = "The outcome of partly_linear_logistic."
    predicted = "responses"
    model_keys = ("covariates", "smooth")
    family: ClassVar = "binary"

    column: Name = key(..., "Column of the yes-or-no outcome.")
    event_values: Values | None = key(None, "The values of `column` that mean yes.")
    other_values: Values | None = key(None, "The values of `column` that mean no.")
    covariates: Terms = key([], "Columns with a linear effect, and interactions written a:b.")
    smooth: Terms = key([], "Numeric columns with a smooth effect.")

    @property
    def terms(self) -> list[Term]:
        return self.covariates + self.smooth

    @property
    def smooth_terms(self) -> list[Term]:
        return self.smooth

    @property
    def subject_columns(self) -> list[str]:
        return [self.column]

    @property
    def mean_in_words(self) -> str:
        return f"Probability that {self.column} is {' or '.join(self.event_values or ['yes'])}"

    def faults(self, spec: Spec) -> Faults:
        if spec.classes > 1:
            yield "classes", f"is {spec.classes}, but model {spec.model} has no mixture. Remove it."
        yield from within(self.name, term_faults(spec, self.covariates, []))
        yield from within(self.name, self._own_faults())

    def _own_faults(self) -> Faults:
        yield from required(self, ("smooth",), "for this model")
        yield from repeated("smooth", self.smooth)
        yield from event_coding(self.event_values, "other_values", self.other_values)
        if products := [
            name for name in self.smooth if name.is_interaction or functions_in([name])
        ]:
            yield "smooth", f"has {listed(products)}, but a smooth term takes one column."
        if both := [name for name in self.smooth if name in self.covariates]:
            yield "covariates", f"names {listed(both)}, whose smooth term holds a line. Remove it."
        if self.column in columns_in(self.terms):
            yield "column", f"is {quoted(self.column)}, which is also a term. Remove the term."


SECTION = ResponseSpec
