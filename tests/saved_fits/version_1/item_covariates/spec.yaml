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
  columns: [q1, q2, q3]
  levels: ['1', '2', '3']
  covariates: [visit, arm, 'visit:arm']
  time: visit
fit: {starts: 2}
