"""The methods paragraph, and what is needed to make the fit again."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from semimix_cli.output.estimate_tables import INTERVAL_NAMES
from semimix_cli.output.report.page import Block, Text
from semimix_cli.output.result import FitResult
from semimix_cli.output.table import facts
from semimix_cli.spec.outcome import SamplingKeys
from semimix_cli.spec.schema import Spec
from semimix_cli.words import STDIN, STDIN_NAME, in_prose

_ERRORS = {
    "observed": "the observed information of the profile likelihood",
    "score": "the outer products of the efficient scores",
    "plugin": "the closed-form score, which holds the class probabilities fixed",
    "curvature": "second differences of the profile likelihood",
    "sandwich": "the sandwich estimator",
    "bootstrap": "the bootstrap",
}
_INTERVALS = {
    "wald_ci": "Wald intervals",
    "lr_ci": "likelihood-ratio (LR) intervals from the profile likelihood",
    "bootstrap_ci": "bootstrap intervals",
    "calibrated_ci": "LR intervals whose cut-off is calibrated by the bootstrap",
}


def _inference(result: FitResult, has_classes: bool) -> Iterator[str]:
    search = result.convergence
    steps = "EM and then Newton's method" if has_classes else "Newton's method"
    if search.algorithm == "em":
        steps = "EM"
    yield f"The {result.loglik_kind} likelihood was maximised by {steps}{search.starts_clause}."
    parameters = result.parameters
    if fixed := [f"{name} = {p.estimate:g}" for name, p in parameters.items() if p.fixed]:
        yield f"The fit holds {in_prose(fixed)}."
    if any(found.se for found in parameters.values()):
        yield f"Standard errors come from {_ERRORS[result.se_method]}, and p-values are Wald's."
    if result.robust:
        yield "Likelihood-ratio statistics are scaled by the sandwich variance (Rao and Scott)."
    kinds = [
        _INTERVALS[f] for f in INTERVAL_NAMES if any(getattr(p, f) for p in parameters.values())
    ]
    if kinds:
        yield f"The tables give {100 * result.level:g}% {in_prose(kinds)}."
    yield f"The analysis used semimix {result.versions['semimix']}."


def _spec_text(spec: Spec, result: FitResult) -> str:
    import yaml

    keys: dict[str, Any] = spec.model_dump(mode="json", exclude_defaults=True)
    if result.checks is None:  # a fit that was made without checks did not follow them
        keys["inference"] = keys.get("inference", {}) | {"se": result.se_method}
    keys["fit"] = keys.get("fit", {}) | {"seed": spec.fit.seed}
    for name in [name for name in ("fit", "inference", "simulate") if name in keys]:
        keys[name] = keys.pop(name)  # after the model
    for section in (keys, *(keys[section.name] for section in spec.visits)):
        if "data" in section:
            section["data"] = PurePath(section["data"]).name
    return yaml.safe_dump(
        keys, sort_keys=False, default_flow_style=None, allow_unicode=True, width=90
    ).rstrip()


def _sampling(sampling: SamplingKeys) -> Iterator[str]:
    roles = {
        "Rows have the frequency weights in {}.": sampling.frequency_weights,
        "Rows have the sampling weights in {}.": sampling.sampling_weights,
        "Rows are clustered by {}.": sampling.cluster,
    }
    return (text.format(column) for text, column in roles.items() if column)


def methods_blocks(result: FitResult, spec: Spec, model: Iterable[str]) -> Iterator[Block]:
    """`model` are the sentences that describe it, and `spec` has no default left to the data."""
    yield Text(" ".join(filter(None, [*model, *_sampling(spec.sampling)])))
    yield Text(" ".join(_inference(result, result.classes is not None)))
    yield Text("Reproducing the fit", "heading")
    yield Text("Save this spec in a folder with the data, and run semimix fit on it.")
    yield Text(_spec_text(spec, result), "code")
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    known: dict[str, str | None] = {"Seed": str(result.seed), "Versions": versions}
    for source in result.data.sources:
        name = STDIN_NAME if source.path == STDIN else PurePath(source.path).name
        known[f"SHA-256 of {source.key}"] = f"{source.sha256} ({name})"
    yield facts("", known)
