model: cure
data: subjects.csv
id: id
survival: {time: time, event: event, covariates: [x]}
