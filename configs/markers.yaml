# Two laboratory values of the PBC patients, joined to their survival. Each association is the log
# hazard ratio for one unit of the marker's current value, free of its measurement error.
model: joint
classes: 1
data: ../sample_data/pbc_subjects.csv
id: id
categorical:
  treatment: {reference: placebo}

survival:
  time: years
  event: status
  event_values: [death]
  censored_values: [alive, transplant]
  covariates: [treatment, age]
  association: current                    # or shared: the patient's own intercepts and slopes

markers:
  data: ../sample_data/pbc_visits.csv
  time: year
  columns:                                # a plain list will do where no marker has keys of its own
    bilirubin: {transform: log}           # mg/dl, and skewed
    albumin:                              # g/dl
  covariates: [year, "year:treatment"]    # the arms were randomised, so they start alike
  random: [intercept, year]               # all four are correlated
