# The hazard depends on each subject's own level and slope.
model: joint
classes: 1
survival: {time: time, event: event, covariates: [arm], association: shared}
items:
  time: visit
  columns: [q1, q2, q3, q4, q5, q6, q7, q8]
  levels: [1, 2, 3, 4, 5]
  covariates: [visit, arm, "visit:arm"]
  random: [intercept, visit]
simulate:
  n: 1000
  values:
    a.2: 0.6
    a.3: 0.7
    a.4: 0.1
    a.5: -1
    sd.trait.intercept: 2
    sd.trait.visit: 0.8
    cor.trait.intercept.trait.visit: 0.2
    delta0: -0.3
    association.trait.visit: -0.5
    delta1.arm.treated: -0.5
    effect.visit: -0.4
    effect.arm.treated: 0
    effect.visit:arm.treated: 0.3
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 3, shape: 1.2}
  censoring: {uniform: [2, 5]}
  visits: {times: [0, 0.5, 1, 1.5, 2, 2.5], missed: 0.1}
