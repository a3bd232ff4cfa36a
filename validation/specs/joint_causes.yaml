# Two competing causes, which the trait moves in opposite ways.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm], causes: [death, relapse]}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.5
    pi.1: 0.4
    a.2: -0.5
    a.3: -1.2
    delta0.death: -0.3
    delta0.relapse: 0.2
    delta1.death.arm.treated: -0.5
    delta1.relapse.arm.treated: 0
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline:
    - {cause: death, median: 2.5, shape: 1.2}
    - {cause: relapse, median: 6}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
