# Treatment helps in one class only.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm], by_class: [arm]}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.5
    pi.1: 0.4
    a.2: -0.5
    a.3: -1.2
    delta0: -0.3
    delta1.1.arm.treated: -0.6
    delta1.2.arm.treated: 0
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
