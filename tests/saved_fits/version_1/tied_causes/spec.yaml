model: cox
data: subjects.csv
id: id
survival: {time: time, event: event, causes: [death, relapse], covariates: [x]}
