# Rscript fit.R PEER SPEC REPEATS BUDGET
# Fits a benchmark problem and prints, as JSON, the best time of the fit alone and the estimates
# under semimix's names.
arguments <- commandArgs(trailingOnly = TRUE)
spec <- jsonlite::read_json(arguments[2], simplifyVector = TRUE)
table <- data.table::fread(file.path(dirname(arguments[2]), spec$data), nThread = 1,
                           data.table = FALSE)

survival_formula <- function() {
  reformulate(c(spec$survival$covariates, sprintf("strata(%s)", spec$survival$strata)),
              quote(Surv(time, event)))
}
betas <- function(values) {
  setNames(values, paste0("beta.", sub("^histology", "histology.", names(values))))
}
smooth_logistic <- function(fit_with) {
  covariates <- spec$response$covariates
  formula <- reformulate(c(covariates, sprintf("s(%s, bs = 'cr')", spec$response$smooth)),
                         spec$response$column)
  function() betas(coef(fit_with(formula))[covariates])
}

# Each entry loads its package and returns the work to be timed.
peers <- list(
  coxph = function() {
    library(survival)
    function() betas(coef(coxph(survival_formula(), table)))
  },
  survSplit = function() {
    library(survival)
    function() {
      rows <- survSplit(Surv(time, event) ~ ., table, cut = c(4, 12), episode = "period")
      terms <- c("arm:strata(period)", setdiff(spec$survival$covariates, "arm"))
      betas(coef(coxph(reformulate(terms, quote(Surv(tstart, time, event))), rows)))
    }
  },
  ate = function() {
    suppressMessages(library(riskRegression))
    library(survival)
    subjects <<- transform(table, arm = factor(arm))
    function() {
      fit <- do.call(coxph, list(survival_formula(), quote(subjects), x = TRUE))
      found <- ate(fit, data = subjects, treatment = "arm", times = 6, verbose = FALSE)
      c(gain.1.difference = -found$diffRisk$estimate)
    }
  },
  Score = function() {
    suppressMessages(library(riskRegression))
    library(prodlim)
    library(survival)
    risks <- plogis(table$x3 + (table$age - 60) / 20)
    function() {
      found <- Score(list(risks), Hist(time, event) ~ 1, table, times = 12, null.model = FALSE)
      c(auc = found$AUC$score$AUC, brier = found$Brier$score$Brier)
    }
  },
  logitSurv = function() {
    library(mets)
    function() {
      fit <- logitSurv(survival_formula(), table)
      vcov(fit)
      betas(coef(fit))
    }
  },
  bam = function() {
    library(mgcv)
    smooth_logistic(function(formula) bam(formula, binomial, table, discrete = TRUE))
  },
  gam = function() {
    library(mgcv)
    smooth_logistic(function(formula) gam(formula, binomial, table, method = "REML"))
  },
  glmer = function() {
    library(lme4)
    visits <- data.table::fread(file.path(dirname(arguments[2]), spec$items$data), nThread = 1)
    long <- data.table::melt(merge(visits, table[c("id", "arm")]), measure.vars = spec$items$columns,
                             variable.name = "item", value.name = "answer", na.rm = TRUE)
    formula <- reformulate(c("item", spec$items$covariates, "(1 | id)"), "answer == 2")
    function() {
      fixed <- fixef(glmer(formula, long, binomial, nAGQ = 15))[spec$items$covariates]
      setNames(fixed, paste0("effect.", names(fixed)))
    }
  },
  lmer = function() {
    library(lme4)
    visits <- data.table::fread(file.path(dirname(arguments[2]), spec$markers$data), nThread = 1)
    long <- merge(visits, table[c("id", "arm")])
    marker <- spec$markers$columns[1]
    formula <- reformulate(c(spec$markers$covariates, "(month | id)"), marker)
    function() {
      fixed <- fixef(lmer(formula, long, REML = FALSE))[spec$markers$covariates]
      setNames(fixed, paste("mean", marker, names(fixed), sep = "."))
    }
  },
  rrvglm = function() {
    library(VGAM)
    formula <- reformulate(spec$items$covariates, sprintf("factor(%s)", spec$items$columns))
    function() {
      set.seed(1)
      parts <- Coef(rrvglm(formula, multinomial(refLevel = 1), table, Rank = 1))
      setNames(drop(parts@C) * parts@A[length(parts@A)], paste0("effect.", spec$items$covariates))
    }
  }
)

work <- peers[[arguments[1]]]()
times <- c()
while (length(times) < as.integer(arguments[3]) && sum(times) <= as.numeric(arguments[4])) {
  began <- Sys.time()
  estimates <- work()
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
cat(jsonlite::toJSON(list(seconds = min(times), estimates = as.list(estimates)),
                     auto_unbox = TRUE, digits = NA))
