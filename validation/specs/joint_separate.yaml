# A baseline for each class; their hazards cross.
model: joint
classes: 2
survival: {time: time, event: event, covariates: [arm], class_effect: separate}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 2.5
    pi.1: 0.4
    a.2: -0.5
    a.3: -1.2
    delta1.arm.treated: -0.5
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline:
    - {latent_class: 1, median: 2, shape: 0.8}
    - {latent_class: 2, median: 3, shape: 1.6}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
