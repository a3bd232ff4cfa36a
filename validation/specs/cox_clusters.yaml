# Clusters of five that share their arm, and whose times are alike.
model: cox
survival: {time: time, event: event, covariates: [arm, x], cluster: centre}
simulate:
  n: 1000
  values: {beta.arm.treated: -0.5, beta.x: 0.5}
  covariates:
    arm: {levels: {control: 1, treated: 1}, per: cluster}
    x: {normal: [0, 1]}
  baseline: {median: 2, shape: 1.2}
  censoring: {uniform: [2, 6]}
  clusters: {size: 5, correlation: 0.4}
