"""The outcomes that there are, and the models that they make."""

from functools import partial
from itertools import chain
from typing import Any, Literal

from pydantic import create_model

from semimix_cli.outcomes.answers.section import ItemsSpec
from semimix_cli.outcomes.markers.section import MarkersSpec
from semimix_cli.outcomes.simple.section import ResponseSpec
from semimix_cli.outcomes.survival.section import SurvivalSpec
from semimix_cli.spec.loader import read_spec, validate_spec
from semimix_cli.spec.outcome import OutcomeSection
from semimix_cli.spec.schema import Spec
from semimix_cli.spec.section import key

MODELS: dict[str, tuple[type[OutcomeSection], ...]] = {
    "joint": (SurvivalSpec, ItemsSpec, MarkersSpec),  # items, markers or both
    "cox": (SurvivalSpec,),
    "proportional_odds": (SurvivalSpec,),
    "cure": (SurvivalSpec,),
    "partly_linear_logistic": (ResponseSpec,),
    "stereotype": (ItemsSpec,),
    "mixed": (MarkersSpec,),
}

_KEYS: dict[str, Any] = {"model": (Literal[tuple(MODELS)], Spec.model_fields["model"])}
_KEYS |= {kind.name: (kind | None, key(None, kind.about)) for kind in chain(*MODELS.values())}
SCHEMA = create_model("SCHEMA", __base__=Spec, __module__=__name__, **_KEYS)
SCHEMA.model_config["title"] = "Spec"
SCHEMA.models = MODELS

load_spec = partial(read_spec, SCHEMA)
spec_from_mapping = partial(validate_spec, SCHEMA)
