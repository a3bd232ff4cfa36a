# Proportional odds in two classes, in which x acts in opposite ways.
model: proportional_odds
classes: 2
survival: {time: time, event: event, covariates: [arm, x], by_class: [x]}
fit: {starts: 3}
simulate:
  n: 1000
  values: {beta.arm.treated: -0.5, beta.1.x: 3, beta.2.x: -3, log_hr.2: 0.5, pi.1: 0.7}
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    x: {normal: [0, 1]}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
