# Fits the simulated data beside it. truth.json has the true values.
model: cure
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
survival:
  covariates: [arm, x]
  time: time
  event: event
membership:
  covariates: [arm]
