"""A model described without its data: all that is needed to read a vector of parameters."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from semimix_cli import limits
from semimix_cli.arrays import Floats
from semimix_cli.data.dataset import Dataset
from semimix_cli.errors import InputError
from semimix_cli.latent.classes import Classes
from semimix_cli.latent.covariance import EffectCovariance
from semimix_cli.latent.effects import RandomEffects, next_nodes
from semimix_cli.latent.factor import Factor
from semimix_cli.latent.kind import Latent
from semimix_cli.latent.series import Series
from semimix_cli.latent.space_builder import SpaceBuilder
from semimix_cli.latent.states import States
from semimix_cli.latent.structure import Structure
from semimix_cli.records import Notice, Record
from semimix_cli.spec.estimands import ESTIMANDS
from semimix_cli.spec.schema import Spec
from semimix_cli.terms.covariates import Covariate, Origins, choose_origins, plan_covariates
from semimix_cli.words import listed

if TYPE_CHECKING:
    from semimix_cli.latent.model import Model
    from semimix_cli.latent.population import Population


class OutcomePlan(Record):
    """What a fit keeps of one outcome, and what the likelihood needs of it."""

    name: ClassVar[str]  # of its section
    covariates: list[Covariate]

    @classmethod
    @abstractmethod
    def draft(cls, spec: Spec, dataset: Dataset, origins: Origins, earlier: list[Series]) -> Self:
        """`earlier` are the series that the outcomes before it measure."""

    @abstractmethod
    def lay_out(self, builder: SpaceBuilder) -> None:
        """Add its parameters, their constraints, and the blocks that they feed."""

    @abstractmethod
    def factor(self, blueprint: Blueprint, dataset: Dataset) -> Factor: ...

    def own_model(self, blueprint: Blueprint) -> type[Model] | None:
        """A likelihood that serves it in place of the mixture."""
        return None

    def as_fitted(self, dataset: Dataset) -> Dataset:
        """The data as the model takes them. Raises UndefinedError if they define no likelihood."""
        return dataset

    def log_entered(
        self, population: Population, dataset: Dataset, states: States
    ) -> Floats | float:
        """Each state's log chance of having come under observation: (S, n)."""
        return 0.0

    @property
    def measures(self) -> list[Series]:
        return []

    @property
    def columns(self) -> list[Covariate]:
        """Every coded column that it uses."""
        return self.covariates + [c for series in self.measures for c in series.slopes or []]

    @property
    def n_directions(self) -> int:
        """The combinations of Gaussian markers' effects that it depends on."""
        return 0

    @property
    def class_names(self) -> tuple[str, ...]:
        """Of classes that it brings itself, each with a fixed meaning."""
        return ()

    @property
    def unidentified(self) -> Notice | None:
        """Why its data lack what the model needs, however sharp the maximum looks."""
        return None


class Blueprint(Record):
    n_classes: int
    membership: list[Covariate] = []
    outcomes: list[OutcomePlan]
    nodes: int = 0  # of the quadrature, in each dimension
    contrasts: dict[str, dict[str, float]] = {}  # the weights of parameters in each

    @staticmethod
    def kinds(spec: Spec) -> list[type[OutcomePlan]]:
        """Those at visits come first: they measure what the others may refer to."""
        sections = sorted(spec.outcomes, key=lambda section: section not in spec.visits)
        return [section.load("outcome", "OUTCOME") for section in sections]

    @staticmethod
    def draft(spec: Spec, dataset: Dataset, origins: Origins | None = None) -> Blueprint:
        """Data drawn from a model take its `origins`, so that the parameters mean the same."""
        if origins is None:
            origins = choose_origins(
                d for each in reversed(dataset.outcomes) for d in each.designs.values()
            )
        blueprint = Blueprint(
            n_classes=len(spec.class_names) or spec.classes,
            membership=plan_covariates(dataset.membership, {}),
            outcomes=[],
            contrasts={name: e.contrast for name, e in spec.estimands.items() if e.contrast},
        )
        for kind in Blueprint.kinds(spec):
            blueprint.outcomes.append(kind.draft(spec, dataset, origins, blueprint.series))
        if blueprint.n_dimensions > limits.DIMENSIONS:
            raise InputError(_too_many_dimensions(blueprint))
        return blueprint.finer() or blueprint

    def finer(self) -> Blueprint | None:
        """With more nodes, if it has random effects and more can be afforded."""
        nodes = self.n_dimensions and next_nodes(self.n_dimensions, self.nodes)
        return self.model_copy(update={"nodes": nodes}) if nodes else None

    @property
    def series(self) -> list[Series]:
        return [series for outcome in self.outcomes for series in outcome.measures]

    @property
    def covariance(self) -> EffectCovariance:
        return EffectCovariance([series for series in self.series if series.effects])

    @property
    def n_effects(self) -> int:
        return self.covariance.size

    @property
    def n_dimensions(self) -> int:
        """Of the quadrature."""
        covariance = self.covariance
        n_seen = covariance.n_open + sum(outcome.n_directions for outcome in self.outcomes)
        return min(n_seen, covariance.size)

    @property
    def has_closed_form(self) -> bool:
        return any(series.is_gaussian for series in self.series)

    @property
    def has_classes_alone(self) -> bool:
        """Whether its states are the classes, with no nodes."""
        return not (self.nodes or self.has_closed_form)

    def of[Kind: OutcomePlan](self, kind: type[Kind]) -> Kind:
        return next(outcome for outcome in self.outcomes if isinstance(outcome, kind))

    @property
    def classes(self) -> Classes:
        names = tuple(name for outcome in self.outcomes for name in outcome.class_names)
        return Classes(self.n_classes, self.membership, names)

    @property
    def latent(self) -> Latent:
        if self.has_classes_alone:
            return self.classes
        return RandomEffects(self.classes, self.n_dimensions, self.nodes)

    @property
    def exchangeable(self) -> bool:
        return not self.classes.names

    @property
    def covariates(self) -> list[Covariate]:
        return self.membership + [c for outcome in self.outcomes for c in outcome.columns]

    @property
    def origins(self) -> Origins:
        return {c.name: c.origin for c in self.covariates if c.origin}

    @property
    def unidentified(self) -> Notice | None:
        return next(filter(None, (outcome.unidentified for outcome in self.outcomes)), None)

    def lay_out(self) -> Structure:
        builder = SpaceBuilder(self.n_classes)
        for outcome in self.outcomes:
            outcome.lay_out(builder)
        self.covariance.report(builder)
        self.latent.lay_out(builder)
        products = [(index, *term) for index, terms in enumerate(builder.factors) for term in terms]
        target, left, right, weight = map(np.array, zip(*products, strict=True))
        blocks, smooths = tuple(builder.blocks), tuple(builder.smooth_spans)
        return Structure(
            self,
            builder.space().with_contrasts(self.contrasts, ESTIMANDS),
            blocks,
            target,
            left,
            right,
            weight,
            builder.series,
            builder.root,
            builder.directions,
            smooths,
        )


def _too_many_dimensions(blueprint: Blueprint) -> str:
    own = [name for series in blueprint.series if not series.is_gaussian for name in series.effects]
    remedies = (
        [f"drop some of the random effects {listed(own)}, which take one each"] if own else []
    )
    if blueprint.n_dimensions > len(own):
        remedies.append(
            "join the Gaussian markers more simply: for each cause `association: current` takes "
            "one for each random term, `shared` one in all, and `classes` none"
        )
    return (
        f"The random effects need {blueprint.n_dimensions} dimensions of quadrature, and the limit "
        f"is {limits.DIMENSIONS}. To fit the model, {'; or '.join(remedies)}."
    )
