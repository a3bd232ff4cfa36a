"""Everything that `fit` shows of a result."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from semimix_cli.data.provenance import Provenance
from semimix_cli.output.estimate_tables import ratio_tables, tables_by_part
from semimix_cli.output.result import CheckResult, FitResult
from semimix_cli.output.status import FAILED_STATUSES, STATUS_TEXT
from semimix_cli.output.table import Cell, Column, PValue, Rounded, Table, facts, shown
from semimix_cli.words import TRAIT, counted

_MOST_NAMED = 5


def fit_tables(result: FitResult, name: str) -> Iterator[Table]:
    yield header_table(result, name)
    yield from tables_by_part(result)
    if result.status not in FAILED_STATUSES:
        yield from ratio_tables(result)
    yield from class_tables(result)
    yield from smooth_tables(result)
    yield from check_tables(result)
    yield from concordance_tables(result)


def fit_title(result: FitResult, name: str) -> str:
    """Names the fit; the first line of every command that uses one."""
    classes = f" with {result.n_classes} classes" if result.n_classes > 1 else ""
    stated = (keys.get("censoring") for keys in result.spec.values() if isinstance(keys, dict))
    censoring = next((kind for kind in stated if isinstance(kind, str)), "right")
    data = "" if censoring == "right" else f" for {censoring.replace('_', '-')} data"
    return f"{name}: {result.model} model{classes}{data}"


def brief_header(result: FitResult, name: str) -> Table:
    """For the commands that build on a fit."""
    return facts(
        fit_title(result, name),
        {
            "Status": STATUS_TEXT[result.status],
            "Data": data_counts(result.data),
            "Std. errors": _errors(result) if result.robust else None,
        },
    )


def header_table(result: FitResult, name: str) -> Table:
    search = result.convergence
    likelihood = f"{shown(Rounded(result.loglik, 3)) or 'undefined'} ({result.loglik_kind})"
    criteria = None
    if result.criteria is not None:
        size = f"{round(result.criteria.n_parameters, 1):g} df"
        criteria = f"AIC {result.criteria.aic:.1f}, BIC {result.criteria.bic:.1f}, on {size}"
    fitting = search.algorithm
    if search.iterations:  # none are left once a smooth term's penalty has been chosen
        fitting += f", {counted(search.iterations, 'iterations')}"
    fitting += search.starts_clause
    if search.screened_on:
        fitting += f", compared on {search.screened_on:,} subjects"
    return facts(
        fit_title(result, name),
        {
            "Status": STATUS_TEXT[result.status],
            "Set": ", ".join(result.origin.overrides) or None,
            "Data": data_counts(result.data),
            "Left out": left_out(result.data),
            "Log-likelihood": likelihood,
            "Criteria": criteria,
            "Fitting": fitting,
            "Random effects": _random(result),
            "Ties": result.ties,
            "Std. errors": _errors(result),
        },
    )


def _random(result: FitResult) -> str | None:
    effects = {"": result.random} if isinstance(result.random, list) else {}
    if result.marker_effects is not None:
        effects = {f"{TRAIT}: ": terms for terms in effects.values()}
        effects |= {f"{name}: ": terms for name, terms in result.marker_effects.items() if terms}
    if not effects:
        return "none" if result.random or result.marker_effects else None
    terms = "; ".join(name + ", ".join(terms) for name, terms in effects.items())
    nodes = f" ({result.convergence.nodes} nodes each)" if result.convergence.nodes else ""
    return terms + nodes + (f"; association {result.association}" if result.association else "")


def _errors(result: FitResult) -> str | None:
    if not any(found.se for found in result.parameters.values()):
        return None
    if (robust := result.robust) is None:
        return result.se_method
    text = result.se_method
    if robust.reasons:
        text += f", for {' and '.join(reason.replace('_', ' ') for reason in robust.reasons)}"
    if robust.se_ratios and "sampling_weights" not in robust.reasons:  # or it has their unit
        ratios = dict.fromkeys(f"{ratio:.2f}" for ratio in robust.se_ratios)
        text += f": {' to '.join(ratios)} times the model's"
    return f"{text}; LR intervals and tests are scaled to match"


def data_counts(data: Provenance) -> str:
    subjects = counted(data.n_subjects, "subjects")
    if data.n_subjects != data.n_subjects_read:
        subjects = f"{data.n_subjects:,} of {counted(data.n_subjects_read, 'subjects')}"
    others = {
        "events": data.n_events,
        "visits": data.n_visits,
        "answers": data.n_answers,
        "measurements": data.n_measurements,
    }
    return ", ".join([subjects, *(counted(n, unit) for unit, n in others.items() if n is not None)])


def left_out(data: Provenance) -> str | None:
    return "; ".join(f"{counted(x.count, x.unit)}: {x.reason}" for x in data.left_out) or None


def class_tables(result: FitResult) -> Iterator[Table]:
    classes = result.classes
    if classes is None or len(classes.shares) < 2:
        return
    names = classes.names or [str(k + 1) for k in range(len(classes.shares))]
    rows: list[list[Cell]] = [
        [names[k], Rounded(share, 3), round(size), Rounded(posteriors[k], 3)]
        for k, (share, size, posteriors) in enumerate(
            zip(classes.shares, classes.sizes, classes.mean_posteriors, strict=True)
        )
    ]
    columns = [Column("Class"), Column("Share"), Column("Assigned"), Column("Mean probability")]
    notes = ["Each subject is assigned to their most probable class.", *classes.entropy_notes]
    yield Table("Classes", columns, rows, notes)


def smooth_tables(result: FitResult) -> Iterator[Table]:
    if not result.smooths:
        return
    rows: list[list[Cell]] = [
        [name, Rounded(curve.edf, 2), min(curve.x), max(curve.x), curve.penalty_weight]
        for name, curve in result.smooths.items()
    ]
    columns = [Column(title) for title in ("Term", "EDF", "From", "To", "Penalty weight")]
    note = "EDF is effective degrees of freedom; 1 is a straight line. The JSON holds each curve."
    yield Table("Smooth terms", columns, rows, [note])


def _verdict(check: CheckResult) -> str:
    for word, names in (("Flagged", check.flagged), ("Borderline", check.borderline)):
        if len(names) > _MOST_NAMED:
            names = [*names[:_MOST_NAMED], f"and {len(names) - _MOST_NAMED} more"]
        if names:
            return f"{word}: {'; '.join(names)}"
    return "Nothing flagged" if check.n_tests else "Not testable with these data"


def verdicts_table(checks: Iterable[CheckResult]) -> Table:
    return facts("Residual checks", {check.title: _verdict(check) for check in checks})


def check_tables(result: FitResult) -> Iterator[Table]:
    tests = result.proportional_hazards or {}
    # Those tests take the rows as independent and the weights as counts.
    is_exact = not (result.robust and result.robust.reasons)
    if is_exact and any(test.statistic is not None for test in tests.values()):
        rows: list[list[Cell]] = [
            [name, Rounded(test.statistic, 2), test.df, PValue(test.p_value)]
            for name, test in tests.items()
        ]
        columns = [Column("Term"), Column("Chi-square"), Column("df"), Column("p")]
        note = "A small p suggests that the effect changes over time."
        yield Table("Test of proportional hazards", columns, rows, [note])
    elif checks := list((result.checks or {}).values()):
        notes = ["`semimix report` shows each test, and what a flag means."]
        is_clear = not any(check.flagged or check.borderline for check in checks)
        yield replace(verdicts_table(checks), notes=[] if is_clear else notes)


def concordance_tables(result: FitResult) -> Iterator[Table]:
    if result.concordance and result.concordance.estimate is not None:
        note = "The share of comparable pairs whose order the model predicts; 0.5 is chance."
        yield Table(f"Concordance {result.concordance.estimate:.3f}", notes=[note])
