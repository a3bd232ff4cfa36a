# A simulated trial in which about a third of the subjects never have the event.
model: cure
data: ../sample_data/cure.csv
id: id

survival:
  time: time
  event: event
  covariates: [arm, age]      # beta: the hazard among the susceptible

membership:
  covariates: [arm, age]      # incidence: the log odds of being susceptible
