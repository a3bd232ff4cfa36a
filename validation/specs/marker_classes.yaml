# Two classes, each with its own course of a marker and its own hazard.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm], association: classes}
markers:
  time: visit
  columns: [y]
  covariates: [visit, arm, "visit:arm"]
  by_class: [visit]
  random: [intercept, visit]
simulate:
  n: 1000
  values:
    pi.1: 0.4
    mean.y.1.intercept: 42
    mean.y.2.intercept: 55
    mean.y.1.visit: -5
    mean.y.2.visit: -1
    delta1.arm.treated: -0.5
    log_hr.2: -1
    mean.y.arm.treated: 0
    mean.y.visit:arm.treated: 1.5
    sigma.y: 4
    sd.y.intercept: 5
    sd.y.visit: 2
    cor.y.intercept.y.visit: 0.2
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 3, shape: 1.2}
  censoring: {uniform: [2, 5]}
  visits: {times: [0, 0.5, 1, 1.5, 2, 2.5], missed: 0.1}
