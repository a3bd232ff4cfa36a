# Each table here is a hard draw from validation/specs/joint_overlapping.yaml.
model: joint
classes: 2
data: ridge_1.csv
survival: {time: time, event: event, covariates: [arm]}
items: {columns: [q1, q2, q3], levels: [1, 2, 3]}
fit: {starts: 2}
