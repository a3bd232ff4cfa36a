# A simulated mixture of two Cox models with one baseline. A marker raises the hazard in one
# class and lowers it in the other, which a single Cox model would average away.
model: cox
classes: 2                    # numbered by falling share
data: ../sample_data/mixture.csv
id: id

survival:
  time: time
  event: event
  covariates: [marker, arm, age]
  by_class: [marker]          # a coefficient per class; log_hr.2 compares them at marker = 0
