# Fits the simulated data beside it. truth.json has the true values.
model: partly_linear_logistic
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
response:
  covariates: [arm, x]
  smooth: [dose]
  column: y
