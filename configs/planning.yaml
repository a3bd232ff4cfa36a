# Planning a trial: how many subjects does it take to show that treatment improves the answers?
#   semimix study configs/planning.yaml --n 150 --n 300 --param effect.month:arm.treated
#   semimix simulate configs/planning.yaml -o planned
model: joint
classes: 2
data: ../sample_data/trial_subjects.csv   # read by `fit` alone; a plan may leave out both `data`
id: id

survival:
  time: time
  event: event
  covariates: [arm, age]

items:
  data: ../sample_data/trial_visits.csv
  time: month
  columns: [q1, q2, q3, q4, q5, q6]
  levels: [1, 2, 3, 4, 5]
  covariates: [month, arm, "month:arm"]

fit: {starts: 3}                          # every draw is fitted with these settings

simulate:
  n: 300
  values:                                 # by the names that `fit` reports
    theta.2: 2.0                          # how far apart the classes' answers are
    pi.1: 0.4                             # class 2 has the rest
    effect.month: -0.04
    effect.arm.treated: 0                 # the arms start alike
    effect.month:arm.treated: 0.03
    delta0: -0.4
    delta1.arm.treated: -0.3
    delta1.age: 0.02
    # Left out, a and b are 0 and the scores phi are evenly spaced.
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    age: {normal: [0, 10]}                # years from the mean age, since the baseline is at zero
  baseline: {median: 18, shape: 1.2}      # Weibull; months, in class 1 of the control arm
  censoring: {uniform: [24, 36]}          # a year of recruitment, then two of follow-up
  dropout: {exponential: 120}             # about 10% a year
  visits: {times: [0, 6, 12, 18], missed: 0.1, unanswered: 0.03}
