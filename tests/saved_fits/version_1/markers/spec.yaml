model: joint
data: subjects.csv
id: id
survival: {time: time, event: event, covariates: [arm], association: current}
markers:
  data: visits.csv
  time: month
  after_event: keep
  columns: {skewed: {transform: spline}, count: {family: count}}
  covariates: [month]
  random: [intercept]
