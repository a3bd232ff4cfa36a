# Three classes, each with its own hazard ratio.
model: joint
classes: 3
survival: {time: time, event: event, covariates: [arm], class_effect: free}
items: {time: visit, columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values:
    theta.2: 3
    pi.1: 0.3
    a.2: -1
    a.3: -3
    delta1.arm.treated: -0.5
    theta.3: 6
    pi.2: 0.4
    log_hr.2: -0.8
    log_hr.3: -0.4
  covariates:
    arm: {levels: {control: 1, treated: 1}}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  visits: {times: [0, 0.5, 1], missed: 0.1}
