"""What the engine and the inference need of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from semimix_cli.arrays import Floats, Integers
from semimix_cli.data.dataset import Dataset
from semimix_cli.engine.space import Space


class UndefinedError(Exception):
    """The log-likelihood or its derivatives cannot be computed at a point."""


@dataclass(frozen=True, eq=False)
class Point:
    values: Floats  # the finite parameters, in internal coordinates
    nuisance: Floats  # the infinite-dimensional one, in whatever form the model keeps it
    guide: Any = None  # what an evaluation nearby, on the same data, has learnt


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The log-likelihood to second order around a point, with the nuisance eliminated."""

    gradient: Floats
    information: Floats
    nuisance_decrement: float  # twice the gain from moving the nuisance alone
    # The nuisance after a step in the values; the fraction shortens its own correction.
    follow: Callable[[Floats, float], Floats]
    definite: bool = True  # false when the nuisance block had to be damped
    factors: Any = None  # what a nearby point may borrow


class Evaluation(ABC):
    """The log-likelihood at one point, and whatever its derivatives can reuse."""

    point: Point
    loglik: float
    is_rough = False  # its integrals are not quite those of the point that it came from

    @abstractmethod
    def quadratic(self, like: Quadratic | None = None) -> Quadratic:
        """With `like`, only the gradient is new, which costs far less."""

    @abstractmethod
    def scores(self, quadratic: Quadratic) -> Floats:
        """Each row's efficient score, before its weight: (n_parameters, n_rows)."""

    def baseline_influence(self, quadratic: Quadratic, sums: Floats) -> Floats:
        """Each row's influence, before its weight, on these weighted sums of a step's values.

        The finite parameters are held.
        """
        raise NotImplementedError

    def plugin_scores(self) -> tuple[Floats, Integers] | None:
        """Scores with the posteriors held fixed and the coordinates they cover, if defined."""
        return None

    @abstractmethod
    def estimate(self, quadratic: Quadratic | None = None) -> Any:
        """The nuisance as a function, with its uncertainty if `quadratic` is given."""


class Likelihood(ABC):
    space: Space
    dataset: Dataset
    kind = "full"
    default_variance = "observed"
    curvature_cost = 5.0  # about how many gradients a new curvature is worth

    @abstractmethod
    def initial(self) -> Point: ...

    @abstractmethod
    def evaluate(self, point: Point) -> Evaluation:
        """The log-likelihood is minus infinity where it cannot be computed."""

    def on(self, dataset: Dataset) -> Self:
        """The same model, in the same coordinates, for other data."""
        raise UndefinedError  # one that was derived from a fit holds for that fit's data alone

    def adopt(self, values: Floats, estimate: Any) -> Point:
        """A point near these values and a nuisance that was estimated from other data."""
        return replace(self.initial(), values=values)

    @property
    def is_identifiable(self) -> bool:
        """False where the data lack what the model needs, however sharp the maximum looks."""
        return True

    @property
    def is_exact(self) -> bool:
        """False where it holds integrals, which are only approximated."""
        return True

    def finer(self) -> Self | None:
        """The same on the same data with more accurate integrals, if that is affordable."""
        return None

    def with_baseline(self, point: Point) -> tuple[Likelihood, Point]:
        """The same model and point, where the nuisance is the log jumps of any step baseline."""
        return self, point

    def degrees_of_freedom(self, quadratic: Quadratic) -> float:
        return self.space.size

    def penalty_at(self, values: Floats) -> float:
        """Twice what has been taken from the log-likelihood for roughness."""
        return 0.0

    @property
    def effective_size(self) -> float:
        """The n of the BIC."""
        return float(self.dataset.weights.sum())


class LatentEvaluation(Evaluation):
    likelihood: LatentLikelihood

    @abstractmethod
    def posteriors(self) -> Floats:
        """Class probabilities: (n_classes, n_rows)."""

    @abstractmethod
    def departures(self, latent_class: int) -> Floats:
        """Each row's score for the class's own coefficients, in standard units.

        The shape is (n_coefficients, n_rows). Opposite scores suggest two classes.
        """

    @abstractmethod
    def class_order(self) -> Integers:
        """The classes in the order in which they should be numbered."""

    @abstractmethod
    def refreshed(self) -> Point:
        """The point after one pass of the nuisance's own fixed-point equation."""

    @abstractmethod
    def expected(self) -> LatentEvaluation:
        """The E-step: this point under the expected complete-data log-likelihood."""


class LatentLikelihood(Likelihood):
    """A likelihood that sums over unobserved classes."""

    n_classes: int
    exchangeable: bool  # false when each class has its own fixed meaning

    @abstractmethod
    def evaluate(self, point: Point) -> LatentEvaluation: ...

    @abstractmethod
    def given(self, posteriors: Floats) -> Self:
        """The expected complete-data log-likelihood under these class probabilities."""

    @abstractmethod
    def with_classes(self, n_classes: int) -> Self: ...
