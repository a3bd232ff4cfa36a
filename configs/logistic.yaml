# A simulated yes-or-no response that rises and falls with dose.
model: partly_linear_logistic
data: ../sample_data/logistic.csv
id: id

response:
  column: response
  covariates: [arm, age]      # linear on the logit scale
  smooth: [dose]              # a cubic spline, its smoothness chosen by REML
