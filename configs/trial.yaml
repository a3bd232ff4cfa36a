# A simulated trial: six questions on quality of life, asked up to four times, and survival.
# The true delta0 is -0.4; sample_data/README.md has the other true values.
model: joint
classes: 3                                # latent classes, numbered by rising theta
data: ../sample_data/trial_subjects.csv   # a row per subject; paths are relative to this file
id: id                                    # links the two tables

survival:
  time: time
  event: event                            # 1 for a death, 0 if censored
  covariates: [arm, age]                  # arm holds words, so it is categorical

items:
  data: ../sample_data/trial_visits.csv   # a row per subject and visit
  time: month
  columns: [q1, q2, q3, q4, q5, q6]
  levels: [1, 2, 3, 4, 5]                 # in order; an empty cell is a missing answer
