# A second scale that runs against the first.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm]}
items: {time: visit, scales: {
  first: {columns: [q1, q2], levels: [1, 2, 3]},
  second: {columns: [q3, q4], levels: [1, 2]}}}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.5
    pi.1: 0.4
    delta0: -0.3
    delta1.arm.treated: -0.5
    a.first.2: -0.5
    a.first.3: -1.2
    a.second.2: 1
    loading.second: -0.8
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
