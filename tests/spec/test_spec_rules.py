import pytest

from semimix_cli.errors import InputError
from semimix_cli.outcomes.registry import spec_from_mapping

SURVIVAL = {"time": "t", "event": "d", "covariates": ["x"]}
ITEMS = {"columns": ["q"], "levels": [1, 2]}
INTERVAL = {"censoring": "interval", "left": "l", "right": "r"}
BASES = {
    "cox": {"model": "cox", "survival": SURVIVAL},
    "mixture": {"model": "cox", "classes": 2, "survival": SURVIVAL},
    "odds": {"model": "proportional_odds", "survival": SURVIVAL},
    "cure": {"model": "cure", "survival": SURVIVAL},
    "joint": {"model": "joint", "classes": 3, "id": "id", "survival": SURVIVAL, "items": ITEMS},
    "interval": {"model": "cox", "survival": INTERVAL},
    "status": {"model": "cox", "survival": SURVIVAL | {"censoring": "current_status"}},
    "stereotype": {"model": "stereotype", "items": ITEMS},
    "logistic": {"model": "partly_linear_logistic", "response": {"column": "y", "smooth": "z"}},
}


def build(base, overrides=""):
    return spec_from_mapping({"data": "d.csv"} | BASES[base], overrides.split())


@pytest.mark.parametrize(
    ("base", "overrides", "key"),
    [
        ("joint", "classes=1", "classes"),
        ("joint", "items=", "items"),
        ("joint", "survival.ties=efron", "survival.ties"),
        ("joint", "survival.by_class=x", "survival.by_class"),
        ("joint", "survival.class_effect=separate inference.se=plugin", "inference.se"),
        ("joint", "survival.covariates=id", "survival.covariates"),
        ("joint", "items.levels=[1,1.0]", "items.levels"),
        ("joint", "missing=2", "items.levels"),
        ("joint", "items.scales.s.columns=q", "items.scales.s.levels"),
        ("joint", "items.item=PARAMCD", "items.answer"),
        ("joint", "items.wide.0=q_base", "items.wide"),
        ("joint", "items.date=day", "items.date"),
        ("joint", "items.after_event=drop", "items.after_event"),
        ("joint", "data=- items.data=-", "items.data"),
        ("cox", "survival.by_class=x", "survival.by_class"),
        ("cox", "survival.class_effect=free", "survival.class_effect"),
        ("cox", "membership.covariates=x", "membership"),
        ("status", "survival.ties=grouped", "survival.ties"),
        ("cox", "survival.cured_after=3", "survival.cured_after"),
        ("joint", "items.reverse=[q9]", "items.reverse"),
        ("joint", "items.randon=[intercept]", "items.randon"),
        ("joint", "items.time_origin=entry", "items.time_origin"),
        ("cox", "survival.causes=[a]", "survival.causes"),
        ("cox", "survival.causes=[a,b] survival.event_values=a", "survival.event_values"),
        ("cox", "survival.event_values=a survival.censored_values=A", "survival.censored_values"),
        ("cox", "survival.cluster=c inference.se=observed", "inference.se"),
        ("cox", "survival.sampling_weights=w inference.se=score", "inference.se"),
        ("cox", "survival.left=l", "survival.left"),
        ("cox", "survival.end_date=e", "survival.end_date"),
        ("cox", "survival.covariates=[a:b,b:a]", "survival.covariates"),
        ("cox", "survival.covariates=t", "survival.covariates"),
        ("cox", "date_order=dmy", "date_order"),
        ("cox", "fit.fixed.beta.x=0 fit.start.beta.x=1", "fit.start"),
        ("mixture", "survival.class_effect=linear", "survival.class_effect"),
        ("mixture", "survival.by_class=z", "survival.by_class"),
        (
            "joint",
            "survival.censoring=current_status survival.association=current",
            "survival.association",
        ),
        ("odds", "survival.causes=[a,b]", "survival.causes"),
        ("odds", "inference.se=plugin", "inference.se"),
        ("cure", "classes=2", "classes"),
        ("cure", "survival.entry=e", "survival.entry"),
        ("interval", "survival.event=d", "survival.event"),
        ("status", "inference.se=plugin", "inference.se"),
        ("stereotype", "items.data=v.csv", "items.data"),
        ("stereotype", "items.time=v items.after_event=keep", "items.after_event"),
        ("logistic", "response.smooth=[]", "response.smooth"),
        ("logistic", "response.covariates=z", "response.covariates"),
        ("logistic", "items.columns=q items.levels=[1,2]", "items"),
    ],
)
def test_refused_by_name(base, overrides, key):
    with pytest.raises(InputError) as caught:
        build(base, overrides)
    assert f": {key} " in str(caught.value)


@pytest.mark.parametrize(
    ("base", "overrides", "class_effect"),
    [
        ("cox", "survival.entry=e survival.strata=[a,b] survival.cluster=c", "free"),
        ("cox", "survival.ties=breslow inference.se=plugin", "free"),
        ("cox", "survival.causes=[a,b]", "free"),
        ("mixture", "survival.by_class=x membership.covariates=x", "free"),
        ("cure", "membership.covariates=x inference.se=plugin", "free"),
        ("status", "survival.strata=s survival.frequency_weights=n", "free"),
        ("joint", "classes=2 survival.by_class=x", "linear"),
        ("joint", "survival.by_class=x survival.class_effect=separate", "separate"),
    ],
)
def test_supported_and_resolved(base, overrides, class_effect):
    spec = build(base, overrides)
    assert spec.survival.effect_of_classes(spec) == class_effect
