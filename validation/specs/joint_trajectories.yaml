# Each class has its own course over time.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm]}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3], covariates: [visit], by_class: [visit]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.5
    pi.1: 0.4
    a.2: -0.5
    a.3: -1.2
    delta0: -0.3
    delta1.arm.treated: -0.5
    effect.1.visit: -0.5
    effect.2.visit: 0.3
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
