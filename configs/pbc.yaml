# The Mayo Clinic trial in primary biliary cirrhosis: three clinical signs at each visit, and
# survival. A higher trait means more signs, so a positive delta0 links them to earlier death.
model: joint
classes: 1
data: ../sample_data/pbc_subjects.csv
id: id
categorical:
  treatment: {reference: placebo}         # left alone, the first in the alphabet is the reference

survival:
  time: years
  event: status
  event_values: [death]
  censored_values: [alive, transplant]    # follow-up ends at a liver transplant
  covariates: [treatment, age, sex]
  association: current                    # the hazard follows the patient's trait at that moment


items:
  data: ../sample_data/pbc_visits.csv
  time: year
  columns: [ascites, hepato, spiders]
  levels: [0, 1]                          # absent, present
  covariates: [year, treatment]
  random: [intercept, year]               # each patient has their own level and rate of change
