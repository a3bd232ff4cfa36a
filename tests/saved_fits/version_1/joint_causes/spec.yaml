# Fits the simulated data beside it. truth.json has the true values.
model: joint
classes: 2
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
survival:
  causes: [death, relapse]
  covariates: [arm]
  censored_values: [censored]
  time: time
  event: event
items:
  data: visits.csv
  columns: [q1, q2, q3]
  levels: ['1', '2', '3']
  time: visit
fit: {starts: 2}
