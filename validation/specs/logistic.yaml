# A yes-or-no outcome with a wave in the dose.
model: partly_linear_logistic
response: {column: y, covariates: [arm, x], smooth: [dose]}
simulate:
  n: 1000
  values: {intercept: 0, beta.arm.treated: -0.5, beta.x: 0.5}
  covariates:
    arm: {levels: {control: 1, treated: 1}}
    x: {normal: [0, 1]}
    dose: {uniform: [0, 10]}
  smooths:
    dose: {form: wave, over: [0, 10], height: 2}
