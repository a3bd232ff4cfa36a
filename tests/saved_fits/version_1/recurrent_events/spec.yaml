model: cox
data: subjects.csv
id: id
survival: {entry: start, time: stop, event: event, covariates: [x]}
