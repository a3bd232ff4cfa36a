# The hazard follows a marker's current value.
model: joint
classes: 1
survival: {time: time, event: event, covariates: [arm], association: current}
markers:
  time: visit
  columns: [y]
  covariates: [visit, arm, "visit:arm"]
  random: [intercept, visit]
simulate:
  n: 1000
  values:
    mean.y.intercept: 50
    mean.y.visit: -2
    delta1.arm.treated: -0.5
    association.y: -0.06
    mean.y.arm.treated: 0
    mean.y.visit:arm.treated: 1.5
    sigma.y: 4
    sd.y.intercept: 10
    sd.y.visit: 4
    cor.y.intercept.y.visit: 0.2
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 3, shape: 1.2}
  censoring: {uniform: [2, 5]}
  visits: {times: [0, 0.5, 1, 1.5, 2, 2.5], missed: 0.1}
