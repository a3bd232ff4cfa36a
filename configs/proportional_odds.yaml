# Proportional odds for survival in the Veterans' Administration lung cancer trial.
# exp(beta) multiplies the odds of having died by any given time.
model: proportional_odds
data: ../sample_data/veteran.csv          # no id column, so each row is a subject
categorical:
  cell_type: {reference: squamous}

survival:
  time: days
  event: death
  covariates: [treatment, cell_type, karnofsky]
