# Fits the simulated data beside it. truth.json has the true values.
model: cox
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
survival:
  censoring: interval
  covariates: [arm, x]
  left: left
  right: right
