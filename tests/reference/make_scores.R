# Writes scores.json: AUC and Brier score of given risks, with tied times and with causes.
# Run in this folder: Rscript make_scores.R
library(riskRegression)
library(prodlim)
library(survival)

pbc <- read.csv("../../sample_data/pbc_subjects.csv")
pbc$time <- ceiling(pbc$years * 4) / 4
risk <- plogis((round(pbc$age) - 60) / 12)

scored <- function(event, cause) {
  pbc$event <- event
  found <- Score(list(risk), Hist(time, event) ~ 1, pbc, times = 5, cause = cause,
                 null.model = FALSE, conservative = FALSE, cens.model = "km")
  list(auc = unlist(found$AUC$score[, c("AUC", "se")], use.names = FALSE),
       brier = unlist(found$Brier$score[, c("Brier", "se")], use.names = FALSE))
}
causes <- match(pbc$status, c("death", "transplant"), nomatch = 0)
jsonlite::write_json(
  list(versions = as.list(sapply(c("base", "riskRegression"), function(p) format(packageVersion(p)))),
       one_cause = scored(1 * (causes == 1), 1), death = scored(causes, 1),
       transplant = scored(causes, 2)),
  "scores.json", auto_unbox = TRUE, digits = NA, pretty = TRUE
)
