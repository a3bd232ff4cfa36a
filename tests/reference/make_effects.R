# Writes effects.json: lme4's logistic regressions of the PBC signs, with a random intercept.
# Run in this folder: Rscript make_effects.R
library(lme4)

visits <- merge(read.csv("../../sample_data/pbc_visits.csv"),
                read.csv("../../sample_data/pbc_subjects.csv"))
signs <- c("ascites", "hepato", "spiders")
long <- na.omit(do.call(rbind, lapply(signs, function(sign) with(visits, data.frame(
  id, year, sign, present = visits[[sign]], treated = 1 * (treatment == "penicillamine"),
  male_spiders = 1 * (sex == "male" & sign == "spiders")
)))))
ours <- c(`(Intercept)` = "a.2", signhepato = "b.hepato", signspiders = "b.spiders",
          year = "effect.year", treated = "effect.treatment.penicillamine",
          `year:treated` = "effect.year:treatment.penicillamine",
          male_spiders = "by_item.spiders.sex.male")
tight <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-9), tolPwrss = 1e-12)

case <- function(terms, items) {
  fit <- glmer(reformulate(c(terms, "(1 | id)"), "present"), long[long$sign %in% items$columns, ],
               binomial, nAGQ = 50, control = tight)
  named <- function(values) as.list(setNames(values, ours[names(fixef(fit))]))
  list(items = items, loglik = as.numeric(logLik(fit)), estimate = named(fixef(fit)),
       se = named(sqrt(diag(as.matrix(vcov(fit))))), sd = getME(fit, "theta")[[1]])
}

jsonlite::write_json(
  list(
    versions = as.list(sapply(c("base", "lme4"), function(p) format(packageVersion(p)))),
    cases = list(
      one_sign = case("year", list(columns = I("spiders"), covariates = I("year"))),
      three_signs = case(
        c("sign", "year * treated"),
        list(columns = signs, covariates = c("year", "treatment", "year:treatment"))
      ),
      one_sign_apart = case(
        c("sign", "year", "male_spiders"),
        list(columns = signs, covariates = I("year"), by_item = list(spiders = I("sex")))
      )
    )
  ),
  "effects.json", auto_unbox = TRUE, digits = 10, pretty = TRUE
)
