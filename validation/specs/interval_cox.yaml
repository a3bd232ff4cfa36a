# Proportional hazards, with up to five inspections at irregular times.
model: cox
survival: {censoring: interval, left: left, right: right, covariates: [arm, x]}
simulate:
  n: 1000
  values: {beta.arm.treated: -0.5, beta.x: 0.5}
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    x: {normal: [0, 1]}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  inspections: {times: [1, 2, 3, 4, 5], jitter: 0.5, missed: 0.2}
