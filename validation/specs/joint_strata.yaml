# Three sites with their own baselines.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm], strata: [site]}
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
    delta1.arm.treated: -0.5
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    site: {levels: {a: 1, b: 1, c: 1}}
  baseline:
    - {stratum: a, median: 1, shape: 0.8}
    - {stratum: b, median: 2, shape: 1.2}
    - {stratum: c, median: 3, shape: 2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
