# Two classes far apart, with three items asked up to three times.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm]}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 4
    pi.1: 0.4
    a.2: -1
    a.3: -2
    delta0: -0.2
    delta1.arm.treated: -0.5
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
