# Two classes, found from six answers.
model: stereotype
classes: 2
items: {columns: [q1, q2, q3, q4, q5, q6], levels: [1, 2, 3]}
fit: {starts: 2}
simulate:
  n: 1000
  values: {theta.2: 2.5, pi.1: 0.4, a.2: -0.5, a.3: -1.2}
