# An ordinary trial's analysis: tamoxifen in the German Breast Cancer Study Group's trial.
model: cox
data: ../sample_data/breast_cancer.csv
id: id
categorical:
  grade: {reference: 1}

survival:
  time: days
  event: event
  covariates: [tamoxifen, grade, "spline(age, 3)", "log(nodes)"]

# With `by`, every patient is given each arm in turn, and the arms' difference is reported too.
estimands:
  five_years: {survival: 1826, by: tamoxifen}
  event_free_days: {restricted_mean: 1826, by: tamoxifen}
  first_quartile: {quantile: 0.25, by: tamoxifen}   # 0.5 is the median
  grade_3_against_2: {contrast: {beta.grade.3: 1, beta.grade.2: -1}}
