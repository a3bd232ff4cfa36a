# A simulated trial with a 30-item questionnaire on two scales. Did treatment change the course
# of the answers? That is effect.month:arm.treated, whose true value is 0.09 a month.
model: joint
classes: 1
data: ../sample_data/questionnaire_subjects.csv
id: id

survival:
  time: time
  event: event
  covariates: [arm, age]

items:
  data: ../sample_data/questionnaire_visits.csv
  time: month
  scales:
    function:                             # the first scale sets the direction of the trait
      columns: [q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14,
                q15, q16, q17, q18, q19, q20, q21, q22, q23, q24, q25, q26, q27, q28]
      levels: [1, 2, 3, 4]
    burden:                               # points the other way, so its loading is negative
      columns: [q29, q30]
      levels: [1, 2, 3, 4, 5, 6, 7]
  covariates: [month, arm, "month:arm"]   # from either table; each shifts the trait at a visit
  random: [intercept, month]              # each subject has their own level and rate of change
