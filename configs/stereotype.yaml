# Ordinal regression of one simulated rating. The scores phi show how far apart its levels are.
model: stereotype
classes: 1                    # with several items, more classes cluster the subjects
data: ../sample_data/stereotype.csv
id: id

items:                        # no `data` here: the rating is in the table above
  columns: [rating]
  levels: [1, 2, 3, 4, 5]
  covariates: [arm, age]      # effect: the log odds of the last level against the first
