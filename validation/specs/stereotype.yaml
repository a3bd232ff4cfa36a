# Ordinal regression: one answer on four levels.
model: stereotype
items: {columns: [q1], levels: [1, 2, 3, 4], covariates: [arm, x]}
simulate:
  n: 1000
  values: {effect.arm.treated: -0.8, effect.x: 1.2, phi.2: 0.3, phi.3: 0.65}
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    x: {normal: [0, 1]}
