model: joint
data: subjects.csv
id: id
categorical:
  arm: {reference: control}
survival:
  covariates: [arm]
  association: current
  time: time
  event: event
items:
  data: visits.csv
  columns: [q1, q2, q3, q4]
  levels: ['1', '2', '3', '4', '5']
  random: [intercept, visit]
  covariates: [visit, arm, 'visit:arm']
  time: visit
