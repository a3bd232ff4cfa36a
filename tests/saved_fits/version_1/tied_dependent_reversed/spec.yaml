model: joint
classes: 2
data: subjects.csv
id: id
survival: {time: time, event: event, covariates: [arm]}
items: {data: visits.csv, time: year, columns: [q1, q2, q3, q4], levels: [1, 2, 3]}
