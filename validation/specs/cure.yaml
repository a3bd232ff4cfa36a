# About a third never fail, and follow-up is long enough to show it.
model: cure
survival: {time: time, event: event, covariates: [arm, x]}
membership: {covariates: [arm]}
simulate:
  n: 1000
  values: {beta.arm.treated: -0.5, beta.x: 0.5, incidence.intercept: 1, incidence.arm.treated: -0.5}
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    x: {normal: [0, 1]}
  baseline: {median: 1, shape: 2}
  censoring: {uniform: [2, 10]}
