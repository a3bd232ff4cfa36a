"""The constrained Newton step and the reported quantities, on problems with no model behind."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from semimix_cli.engine.quantities import Product, Quantity, Share
from semimix_cli.engine.region import Bound
from semimix_cli.engine.space import Space
from semimix_cli.engine.step import InfeasibleError, best_step, project

AXES = np.eye(4)
RISING = tuple(Bound(high - low, 0.0) for low, high in zip(AXES, AXES[1:], strict=False))
QUANTITIES = {
    "first": Quantity("first", AXES[0]),
    "last": Quantity("last", AXES[3]),
    "product": Product("product", AXES[3], factors=((AXES[1], 0.0), (AXES[2], 1.0))),
    "share": Share("share", AXES[0], others=np.array([np.zeros(4), AXES[1], AXES[2]])),
}
SPACE = Space(tuple("abcd"), np.zeros(4), QUANTITIES, bounds=RISING)


def best_of_every_face(information, gradient, values, region):
    """The constrained maximum, by solving for each set of bounds that could be the active one."""
    slack, feasible = region.rows @ values - region.floors, []
    for count in range(len(slack) + 1):
        for face in map(list, combinations(range(len(slack)), count)):
            rows = np.concatenate([region.hold_rows(values), region.rows[face]])
            system = np.block([[information, rows.T], [rows, np.zeros((len(rows),) * 2)]])
            goal = np.concatenate([gradient, region.gaps(values), -slack[face]])
            change = np.linalg.solve(system, goal)[:4]
            if (slack + region.rows @ change).min() > -1e-9:
                feasible.append(change)
    return max(feasible, key=lambda change: change @ (gradient - information @ change / 2))


@pytest.mark.parametrize("fixed", [{}, {"last": 0.5}])
def test_the_step_is_the_constrained_maximum_of_the_quadratic(fixed):
    random, region = np.random.default_rng(1), SPACE.region(fixed)
    for _ in range(100):
        root = random.normal(size=(4, 6))
        problem = (root @ root.T, random.normal(0, 3, 4), np.sort(random.normal(size=4)), region)
        assert_allclose(best_step(*problem, np.inf).change, best_of_every_face(*problem), atol=1e-8)


def test_a_step_at_a_saddle_still_climbs():
    gradient, free = np.array([1.0, -2.0, 0.5, 0.1]), Space(SPACE.keys, np.zeros(4), {}).region({})
    step = best_step(np.diag([2.0, -1.0, 0.0, 3.0]), gradient, np.zeros(4), free, 4.0)
    assert not step.is_newton
    assert (step.change * gradient > 0).all()
    assert np.abs(step.change).max() <= 4.0


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_quantitys_derivatives(name):
    quantity, values = QUANTITIES[name], np.array([0.3, -0.7, 1.1, 0.2])

    def slopes(function):
        return [(function(values + step) - function(values - step)) / 2e-6 for step in 1e-6 * AXES]

    hessian = quantity.hessian(values)
    assert_allclose(quantity.gradient(values), slopes(quantity.value), atol=1e-8)
    assert_allclose(slopes(quantity.gradient), 0 if hessian is None else hessian, atol=1e-8)
    shown = slopes(lambda point: quantity.shown(quantity.value(point)))
    assert_allclose(quantity.shown_gradient(values), shown, atol=1e-8)


def test_projection_meets_curved_holds_and_bounds():
    fixed = {"share": 0.1, "product": 2.0}
    values = project(np.array([1.0, 0.5, 0.0, 1.0]), SPACE.region(fixed))
    assert {name: SPACE.shown(values)[name] for name in fixed} == pytest.approx(fixed)
    assert np.diff(values).min() > -1e-6


def test_holds_that_break_a_bound_are_infeasible():
    with pytest.raises(InfeasibleError):
        project(np.zeros(4), SPACE.region({"first": 1.0, "last": 0.0}))
