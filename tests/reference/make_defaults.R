# Writes defaults.json: what R gives where semimix's defaults have to choose a method.
# Run in this folder: Rscript make_defaults.R
library(survival)


cohort <- read.csv("data/cohort.csv", stringsAsFactors = TRUE)
heart <- read.csv("data/heart.csv")
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 200)
dotted <- function(names) paste0("beta.", gsub("(^|:)(arm|stage|site)", "\\1\\2.", names))
estimates <- function(fit, kept = !is.na(coef(fit))) {
  list(names = dotted(names(coef(fit))[kept]), estimate = unname(coef(fit)[kept]),
       se = unname(sqrt(diag(vcov(fit)))[kept]))
}
cox <- function(terms) coxph(reformulate(terms, "Surv(time, event)"), cohort, control = tight)

# Grouped proportional hazards is a binary regression on the periods, with the log-log link.
cohort$year <- pmin(ceiling(cohort$time / (median(cohort$time) / 2)), 5)
periods <- survSplit(Surv(year, event) ~ arm + age, cohort, cut = 1:4)
grouped <- glm(event ~ 0 + factor(year) + arm + age, binomial("cloglog"), periods,
               control = glm.control(1e-14, 100))
curve <- summary(survfit(Surv(year, event) ~ 1, cohort))

# The scaled statistic of the working likelihood, for one parameter and for two.

weighted <- function(terms) {
  coxph(reformulate(terms, "Surv(time, event)"), cohort, weights = weight, cluster = family,
        control = tight)
}
full <- weighted(c("arm", "age", "stage"))
scaled <- function(rest, columns) {
  ratios <- eigen(solve(full$naive.var[columns, columns], full$var[columns, columns]))$values
  scale <- sum(ratios^2) / sum(ratios)
  statistic <- 2 * (full$loglik[2] - weighted(rest)$loglik[2]) / scale
  list(statistic = statistic, df = sum(ratios) / scale)
}

hazard <- summary(survfit(Surv(time, event) ~ 1, cohort, weights = weight, cluster = family,
                          robust = TRUE, stype = 2, ctype = 1), times = quantile(cohort$time, 1:3 / 4))

path <- data.frame(id = 1, start = c(0, 30), stop = c(30, 400), event = 0, age = 5, transplant = 0:1)
transplants <- coxph(Surv(start, stop, event) ~ age + transplant, heart, control = tight)
along <- function(rows) summary(survfit(transplants, rows, id = id), times = c(20, 100, 350))

jsonlite::write_json(
  list(
    versions = as.list(sapply(c("base", "survival"), function(p) format(packageVersion(p)))),
    interactions = lapply(
      list(c("stage", "arm:stage"), c("arm:stage"), c("arm", "arm:age"), c("age", "arm:age")),
      function(terms) c(list(terms = I(terms)), estimates(cox(terms)))
    ),
    grouped = list(year = cohort$year, loglik = as.numeric(logLik(grouped)),
                   estimate = unname(tail(coef(grouped), 2)), time = curve$time,
                   survival = curve$surv, greenwood = curve$std.err),
    scaled = list(arm = scaled(c("age", "stage"), 1), stage = scaled(c("arm", "age"), 3:4)),
    robust_curve = list(time = hazard$time, survival = hazard$surv, se = hazard$surv * hazard$std.chaz),
    # survfit's standard error takes the latest covariates for the whole path, so these keep still.
    path = list(rows = path, time = along(path)$time, survival = along(path)$surv,
                se_if_constant = along(transform(path, transplant = 1))$std.err)
  ),
  "defaults.json", auto_unbox = TRUE, digits = I(10)
)
