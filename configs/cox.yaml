# Cox regression: survival free of recurrence in the German Breast Cancer Study Group's trial.
model: cox
data: ../sample_data/breast_cancer.csv
id: id
categorical:
  grade: {reference: 1}       # a column of numbers is numeric unless it is listed here

survival:
  time: days
  event: event
  covariates: [tamoxifen, age, size, grade, nodes]
  # ties: breslow             # in place of the default, efron
