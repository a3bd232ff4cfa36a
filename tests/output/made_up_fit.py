"""A fit written by hand, with one parameter of each awkward kind."""

from semimix_cli.output.result import FitResult

PARAMETERS = {
    "phi.2": {"estimate": 0.0, "on_constraint": True, "part": "items"},
    "theta.2": {"estimate": 1.5, "fixed": True, "part": "items"},
    "pi.1": {
        "estimate": 0.05, "se": 0.04, "lr_ci": [0.0, 0.21],
        "lr_limits": ["boundary", "crossing"], "part": "membership",
    },
    "delta0": {
        "estimate": -0.5871234567891234, "se": 0.094, "wald_ci": [-0.771, -0.403],
        "lr_ci": [-0.79, None], "lr_limits": ["crossing", "failed"], "p_value": 4e-10,
        "part": "survival",
    },
    "delta1.platelets": {
        "estimate": 0.000412, "se": 0.000107, "wald_ci": [0.000202, 0.000622],
        "lr_ci": [0.000201, 0.000625], "lr_limits": ["crossing", "crossing"], "p_value": 0.03,
        "part": "survival",
    },
    "delta1.dose": {
        "estimate": None, "infinite": "-", "lr_ci": [None, -0.664],
        "lr_limits": ["open", "crossing"], "part": "survival",
    },
}  # fmt: skip


def made_up_fit(**changes):
    fields = {
        "model": "joint",
        "status": "boundary",
        "loglik": -12712.2132,
        "loglik_kind": "full",
        "n_subjects": 398,
        "n_events": 290,
        "n_classes": 2,
        "level": 0.95,
        "se_method": "observed",
        "parameters": PARAMETERS,
        "ratios": {
            "delta1.platelets": {
                "kind": "hazard ratio",
                "estimate": 1.000412,
                "wald_ci": [1.000202, 1.000622],
            },
            "delta1.dose": {"kind": "hazard ratio", "estimate": None, "lr_ci": [None, 0.515]},
        },
        "criteria": {"n_parameters": 5, "aic": 25434.4, "bic": 25454.4, "sabic": 0, "icl": 0},
        "classes": {
            "shares": [0.05, 0.95],
            "sizes": [18, 380],
            "entropy": 0.91,
            "mean_posteriors": [[0.93, 0.07], [0.01, 0.99]],
        },
        "convergence": {
            "algorithm": "newton",
            "iterations": 7,
            "newton_decrement": 1e-12,
            "starts_tried": 10,
            "starts_at_best": 8,
        },
        "data": {
            "sources": [],
            "n_subjects_read": 400,
            "n_subjects": 398,
            "n_events": 290,
            "n_visits": 1200,
            "n_answers": 7100,
            "left_out": [{"unit": "subjects", "reason": "missing dose", "count": 2}],
            "coding": {},
        },
        "origin": {"path": "a.yaml", "absolute_path": "/a.yaml", "sha256": "0", "overrides": []},
        "spec": {},
        "seed": 1,
        "versions": {},
        "state": {},
    }
    return FitResult.model_validate(fields | changes)
