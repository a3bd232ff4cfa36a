# Fits the simulated data beside it. truth.json has the true values.
model: joint
classes: 2
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
survival:
  covariates: [arm]
  time: time
  event: event
items:
  data: visits.csv
  scales:
    first:
      columns: [q1, q2]
      levels: ['1', '2', '3']
    second:
      columns: [q3, q4]
      levels: ['1', '2']
  time: visit
fit: {starts: 2}
