# Writes markers.json: nlme's and lme4's mixed models of the PBC markers, by maximum likelihood.
# Run in this folder: Rscript make_markers.R
library(nlme)
library(lme4)

visits <- merge(read.csv("../../sample_data/pbc_visits.csv"),
                read.csv("../../sample_data/pbc_subjects.csv"))
named <- function(values, marker) {
  terms <- sub("(Intercept)", "intercept", names(values), fixed = TRUE)
  as.list(setNames(values, paste("mean", marker, terms, sep = ".")))
}
variances <- function(covariance, effects) {
  pairs <- which(upper.tri(covariance), arr.ind = TRUE)
  as.list(c(setNames(sqrt(diag(covariance)), paste0("sd.", effects)),
            setNames(cov2cor(covariance)[pairs],
                     sprintf("cor.%s.%s", effects[pairs[, 1]], effects[pairs[, 2]]))))
}
tight <- list(rhoend = 1e-10)

by_lmer <- function() {
  fit <- lmer(log(bilirubin) ~ year + age + (year | id), visits, REML = FALSE,
              control = lmerControl("bobyqa", optCtrl = tight))
  list(markers = list(columns = I("bilirubin"), transform = "log", covariates = c("year", "age")),
       loglik = as.numeric(logLik(fit)) - sum(log(visits$bilirubin)),
       estimate = c(named(fixef(fit), "bilirubin"), sigma.bilirubin = sigma(fit),
                    variances(VarCorr(fit)$id, c("bilirubin.intercept", "bilirubin.year"))),
       lr_ci = list(mean.bilirubin.year = c(confint(fit, "year", quiet = TRUE))))
}

# Two markers are one long response, with a variance for each.
by_lme <- function() {
  long <- rbind(transform(visits, marker = "b", y = sqrt(bilirubin), b = 1, a = 0),
                transform(visits, marker = "a", y = albumin, b = 0, a = 1))
  long <- transform(long, by = b * year, ay = a * year)
  fit <- lme(y ~ 0 + b + by + a + ay, long, ~ 0 + b + by + a | id, weights = varIdent(form = ~ 1 | marker),
             method = "ML", control = lmeControl(maxIter = 500, msMaxIter = 500, niterEM = 200))
  sigmas <- fit$sigma * coef(fit$modelStruct$varStruct, unconstrained = FALSE, allCoef = TRUE)
  effects <- c("bilirubin.intercept", "bilirubin.year", "albumin.intercept")
  list(markers = list(covariates = I("year"),
                      columns = list(bilirubin = list(transform = "sqrt"),
                                     albumin = list(random = I("intercept")))),
       loglik = as.numeric(logLik(fit)) - sum(log(2 * sqrt(visits$bilirubin))),
       estimate = c(as.list(setNames(fixef(fit), paste0("mean.", c(effects, "albumin.year")))),
                    sigma.bilirubin = sigmas[["b"]], sigma.albumin = sigmas[["a"]],
                    variances(unclass(getVarCov(fit)), effects)))
}

# With several nodes, glmer leaves the saturated model's terms out of a Poisson log-likelihood.
by_glmer <- function(marker, family, ours) {
  y <- na.omit(visits[[marker]])
  fit <- glmer(reformulate(c("year", "(1 | id)"), marker), visits, family, nAGQ = 50,
               control = glmerControl("bobyqa", optCtrl = tight, tolPwrss = 1e-12))
  saturated <- if (ours == "count") sum(dpois(y, y, log = TRUE)) else 0
  list(markers = list(columns = I(marker), family = ours, covariates = I("year"),
                      random = I("intercept")),
       loglik = as.numeric(logLik(fit)) + saturated,
       estimate = c(named(fixef(fit), marker),
                    variances(VarCorr(fit)$id, paste0(marker, ".intercept"))))
}

visits$signs <- with(visits, ascites + hepato + spiders)
jsonlite::write_json(
  list(
    versions = as.list(sapply(c("base", "nlme", "lme4"), function(p) format(packageVersion(p)))),
    cases = list(lmer = by_lmer(), lme = by_lme(), binary = by_glmer("hepato", binomial, "binary"),
                 count = by_glmer("signs", poisson, "count"))
  ),
  "markers.json", auto_unbox = TRUE, digits = 10, pretty = TRUE
)
