# Two classes that three items, asked once, tell apart only roughly.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm]}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.0
    pi.1: 0.4
    a.2: -0.5
    a.3: -1.2
    delta0: -0.5
    delta1.arm.treated: -0.5
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
