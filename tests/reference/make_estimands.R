# Writes estimands.json: terms, standardised curves, medians and the log-rank test.
# Run in this folder: Rscript make_estimands.R
library(survival)
library(splines)

trial <- read.csv("../../sample_data/breast_cancer.csv", stringsAsFactors = TRUE)
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 200)
cox <- function(...) coxph(reformulate(c(...), "Surv(days, event)"), trial, control = tight)

bent <- cox("tamoxifen", "ns(age, 3)", "log(nodes)", "sqrt(size)")
without_age <- cox("tamoxifen", "log(nodes)", "sqrt(size)")

plain <- cox("tamoxifen", "age", "nodes")
standardised <- function(level, rows = TRUE) {
  curves <- survfit(plain, transform(trial[rows, ], tamoxifen = level), se.fit = FALSE)
  mean_curve <- c(1, rowMeans(curves$surv)[curves$time <= 1500])
  widths <- diff(c(0, curves$time[curves$time <= 1500], 1500))
  list(survival = tail(mean_curve, 1), restricted_mean = sum(widths * mean_curve))
}

by_arm <- survfit(Surv(days, event) ~ tamoxifen, trial, conf.type = "log-log")
at <- summary(by_arm, times = 1500)
means <- summary(by_arm, rmean = 1500)$table

# Without ties the score test is the log-rank test.
trial$untied <- trial$days + trial$id / 1e4

periods <- survSplit(Surv(days, event) ~ ., trial, cut = c(500, 1000), episode = "period")
periods$treated <- outer(periods$period, 1:3, "==") * (periods$tamoxifen == "yes")
by_period <- coxph(Surv(tstart, days, event) ~ treated + nodes, periods, control = tight)
clustered <- update(by_period, cluster = id)
path <- data.frame(id = 1, tstart = c(0, 500, 1000), days = c(500, 1000, 1500), event = 0, nodes = 3)
path$treated <- diag(3)

jsonlite::write_json(
  list(
    versions = as.list(sapply(c("base", "survival"), function(p) format(packageVersion(p)))),
    terms = list(loglik = bent$loglik[2], log_nodes = unname(coef(bent)["log(nodes)"]),
                 age_statistic = 2 * (bent$loglik[2] - without_age$loglik[2]),
                 age_proportionality = cox.zph(bent)$table["ns(age, 3)", "chisq"]),
    standardised = list(no = standardised("no"), yes = standardised("yes")),
    subgroup = standardised("yes", trial$grade == 3),
    kaplan_meier = list(survival = at$surv, se = at$std.err, median = unname(means[, "median"]),
                        restricted_mean = unname(means[, "rmean"]),
                        restricted_se = unname(means[, "se(rmean)"])),
    periods = list(loglik = by_period$loglik[2], estimate = unname(coef(by_period)),
                   se = unname(sqrt(diag(vcov(by_period)))),
                   robust_se = unname(sqrt(diag(vcov(clustered)))),
                   concordance = concordance(by_period)$concordance,
                   proportionality = cox.zph(by_period)$table["nodes", "chisq"],
                   survival = tail(survfit(by_period, path, id = id)$surv, 1)),
    log_rank = survdiff(Surv(untied, event) ~ tamoxifen, trial)$chisq
  ),
  "estimands.json", auto_unbox = TRUE, digits = I(10)
)
