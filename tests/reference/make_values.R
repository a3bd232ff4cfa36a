# Writes values.json: for each case, a spec and what R computes for it.
# Run in this folder: Rscript make_values.R
library(survival)
library(mgcv)

read_table <- function(name) read.csv(file.path("data", name), stringsAsFactors = TRUE)
tight <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 200)

# R's `armtreated:age` is `arm.treated:age`.
dotted <- function(names) gsub("(^|:)(arm|stage|sex)", "\\1\\2.", names)
named <- function(values, names) as.list(setNames(as.numeric(values), names))

design_matrix <- function(table, covariates) {
  x <- model.matrix(reformulate(covariates), table)[, -1, drop = FALSE]
  colnames(x) <- paste0("beta.", dotted(colnames(x)))
  x
}

# `maximum(x, offset)` is the log-likelihood maximised over the coefficients of x.
lr_limits <- function(maximum, x, estimate, se) {
  cutoff <- maximum(x, rep(0, nrow(x))) - qchisq(0.95, 1) / 2
  limits <- lapply(seq_len(ncol(x)), function(k) {
    excess <- function(value) maximum(x[, -k, drop = FALSE], value * x[, k]) - cutoff
    sapply(c(-3, 3), function(reach) {
      uniroot(excess, estimate[k] + c(0, reach) * se[k], tol = 1e-10)$root
    })
  })
  setNames(limits, colnames(x))
}

steps <- function(time, value, stratum) {
  rises <- diff(c(0, value)) > 0
  list(stratum = stratum, time = I(time[rises]), value = I(value[rises]))
}

cox_case <- function(file, ..., id = NULL, time = "time", new_subjects = NULL) {
  section <- list(time = time, event = "event", ...)
  column <- function(key, otherwise = NULL) {
    if (is.null(section[[key]])) otherwise else table[[section[[key]]]]
  }
  table <- read_table(file)
  # Frequency weights mean repeated rows, which coxph's own weights do not under Efron's method.
  table <- table[rep(seq_len(nrow(table)), column("frequency_weights", 1)), ]
  y <- if (is.null(section$entry)) Surv(column("time"), table$event) else
    Surv(column("entry"), column("time"), table$event)
  ties <- if (is.null(section$ties)) "efron" else section$ties
  weights <- column("sampling_weights")
  cluster <- column("cluster")
  robust <- !is.null(weights) || !is.null(cluster)
  strata_term <- sprintf("strata(%s)", section$strata)

  fit <- coxph(reformulate(c(section$covariates, strata_term), "y"), table, weights = weights,
               cluster = cluster, robust = robust, ties = ties, control = tight, model = TRUE)
  x <- design_matrix(table, section$covariates)
  hazard <- suppressWarnings(basehaz(fit, centered = FALSE))
  by_stratum <- if (is.null(hazard$strata)) list(hazard) else unname(split(hazard, hazard$strata))
  case <- list(
    spec = c(list(model = "cox", data = file), id = id, list(survival = section)),
    loglik = fit$loglik[2],
    estimate = named(coef(fit), colnames(x)),
    covariance = unname(vcov(fit)),
    concordance = unname(concordance(fit)$concordance),
    baseline = lapply(by_stratum, function(part) {
      steps(part$time, part$hazard, if (!is.null(part$strata)) as.character(part$strata[1]))
    })
  )
  if (!robust) {
    maximum <- function(x, shift) {
      held <- coxph(reformulate(c("x", "offset(shift)", strata_term), "y"), table, ties = ties,
                    control = tight)
      held$loglik[2]
    }
    case$lr_ci <- lr_limits(maximum, x, coef(fit), sqrt(diag(vcov(fit))))
    test <- cox.zph(fit, transform = "km", terms = FALSE)$table
    case$proportional_hazards <- setNames(
      lapply(seq_len(nrow(test)), function(k) named(test[k, ], c("statistic", "df", "p_value"))),
      c(colnames(x), "global")
    )
  }
  if (!is.null(new_subjects)) case$predictions <- predictions(fit, new_subjects)
  case
}

# A row for each new subject and time. `se` is that of the survival probability.
predictions <- function(fit, new_subjects, times = c(1, 4.5, 10, 20)) {
  do.call(rbind, lapply(seq_len(nrow(new_subjects)), function(row) {
    subject <- new_subjects[row, ]
    curve <- summary(survfit(fit, newdata = subject, conf.type = "log-log"), times = times)
    data.frame(subject, time = times, survival = c(curve$surv), se = c(curve$std.err),
               lower = c(curve$lower), upper = c(curve$upper), row.names = NULL)
  }))
}

# Proportional odds is a Cox model with a gamma frailty of variance 1 for each subject. The
# penalised partial likelihood of that model has the same maximum and curvature in beta.
odds_case <- function(file, covariates) {
  table <- read_table(file)
  y <- Surv(table$time, table$event)
  subject <- seq_len(nrow(table))
  event_times <- sort(unique(table$time[table$event == 1]))
  maximise <- function(x, shift) {
    fit <- coxph(y ~ x + offset(shift) + frailty(subject, theta = 1, sparse = FALSE),
                 ties = "breslow", control = coxph.control(eps = 1e-11, iter.max = 200))
    betas <- seq_len(ncol(x))
    risk <- exp(drop(x %*% coef(fit)[betas]) + shift)
    frailties <- exp(coef(fit)[-betas])
    frailties <- frailties / mean(frailties)
    deaths <- sapply(event_times, function(t) sum(table$event[table$time == t]))
    jumps <- deaths / sapply(event_times, function(t) sum((frailties * risk)[table$time >= t]))
    odds <- c(0, cumsum(jumps))[findInterval(table$time, event_times) + 1] * risk
    list(
      beta = coef(fit)[betas], covariance = fit$var[betas, betas], baseline = cumsum(jumps),
      loglik = sum(deaths * log(jumps)) + sum(table$event * log(risk) - (1 + table$event) * log1p(odds))
    )
  }
  x <- design_matrix(table, covariates)
  fit <- maximise(x, rep(0, nrow(x)))
  list(
    spec = list(model = "proportional_odds", data = file,
                survival = list(time = "time", event = "event", covariates = covariates,
                                ties = "breslow")),
    loglik = fit$loglik,
    estimate = named(fit$beta, colnames(x)),
    covariance = fit$covariance,
    baseline = list(steps(event_times, fit$baseline, NULL)),
    lr_ci = lr_limits(function(x, shift) maximise(x, shift)$loglik, x, fit$beta,
                      sqrt(diag(fit$covariance)))
  )
}

logistic_case <- function(smooth, covariates = c("arm", "age")) {
  table <- read_table("doses.csv")
  terms <- c(covariates, sprintf("s(%s, k = 20)", smooth))
  fit <- gam(reformulate(terms, "response"), binomial, table, method = "REML")
  names <- colnames(design_matrix(table, covariates))
  linear <- 1 + seq_along(names)
  curves <- lapply(smooth, function(name) {
    grid <- table[rep(1, 15), ]
    grid[[name]] <- quantile(table[[name]], seq(0.02, 0.98, length.out = 15))
    term <- sprintf("s(%s)", name)
    curve <- predict(fit, grid, type = "terms", se.fit = TRUE)
    list(edf = summary(fit)$s.table[term, "edf"], x = unname(grid[[name]]),
         estimate = unname(curve$fit[, term]), se = unname(curve$se.fit[, term]))
  })
  list(
    spec = list(model = "partly_linear_logistic", data = "doses.csv",
                response = list(column = "response", covariates = covariates, smooth = I(smooth))),
    estimate = named(coef(fit)[linear], names),
    se = named(sqrt(diag(vcov(fit)))[linear], names),
    smooths = setNames(curves, smooth)
  )
}

# The stereotype model is a multinomial logit of rank one. Several items are stacked, with the
# item as one more covariate.
stereotype_case <- function(items, covariates = c("arm", "age")) {
  table <- read_table("ratings.csv")
  x <- design_matrix(table, covariates)[rep(seq_len(nrow(table)), length(items)), ]
  colnames(x) <- sub("beta", "effect", colnames(x))
  for (item in items[-1]) {
    x <- cbind(x, rep(items == item, each = nrow(table)))
    colnames(x)[ncol(x)] <- paste0("b.", item)
  }
  answer <- factor(unlist(table[items]))
  set.seed(1)
  fit <- VGAM::rrvglm(answer ~ x, VGAM::multinomial(refLevel = 1), Rank = 1,
                      epsilon = 1e-14, maxit = 500)
  parts <- VGAM::Coef(fit)
  last <- parts@A[3]
  list(
    spec = list(model = "stereotype", data = "ratings.csv", id = "id",
                items = list(columns = I(items), levels = 1:4, covariates = covariates,
                             random = "none")),
    loglik = VGAM::logLik(fit),
    estimate = c(named(parts@B1, paste0("a.", 2:4)), named(parts@A[1:2] / last, paste0("phi.", 2:3)),
                 named(parts@C * last, colnames(x)))
  )
}

main <- c("arm", "age", "stage")
new_subjects <- data.frame(
  id = 1:3, arm = c("control", "treated", "treated"), age = c(60, 45, 78),
  stage = c("early", "middle", "late"), site = c("east", "west", "north")
)
cox_cases <- function(ties) {
  cohort <- function(...) cox_case("cohort.csv", covariates = main, ties = ties, ...)
  heart <- function(...) {
    cox_case("heart.csv", id = "id", time = "stop", entry = "start", ties = ties,
             covariates = c("age", "surgery", "transplant"), ...)
  }
  cases <- list(
    plain = cohort(new_subjects = new_subjects),
    lung = cox_case("lung.csv", covariates = c("age", "sex"), ties = ties),
    interactions = cox_case("cohort.csv", covariates = c(main, "arm:age", "arm:stage"), ties = ties),
    strata = cohort(strata = I("site"), new_subjects = new_subjects),
    entry = cohort(entry = "entry"),
    start_stop = heart(),
    start_stop_clusters = heart(cluster = "id"),
    clusters = cohort(cluster = "family"),
    sampling_weights = cohort(sampling_weights = "weight"),
    frequency_weights = cohort(frequency_weights = "copies"),
    frequency_weights_strata_entry = cohort(frequency_weights = "copies", strata = I("site"),
                                            entry = "entry"),
    everything = cohort(strata = I("site"), entry = "entry", sampling_weights = "weight",
                        cluster = "family")
  )
  setNames(cases, paste("cox", ties, names(cases), sep = "_"))
}

cases <- c(cox_cases("efron"), cox_cases("breslow"), list(
  odds_lung = odds_case("lung.csv", c("age", "sex")),
  odds_ties = odds_case("cohort.csv", main),
  logistic_one_smooth = logistic_case("dose"),
  logistic_two_smooths = logistic_case(c("dose", "marker")),
  stereotype_one_item = stereotype_case("pain"),
  stereotype_three_items = stereotype_case(c("pain", "sleep", "mood"))
))
versions <- sapply(c("base", "survival", "mgcv", "VGAM"), function(p) format(packageVersion(p)))
jsonlite::write_json(list(versions = as.list(versions), cases = cases), "values.json",
                     auto_unbox = TRUE, digits = I(10), null = "null", pretty = TRUE)
