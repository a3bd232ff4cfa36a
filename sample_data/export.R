# Writes the files of this folder that come from R's survival package.
# Run from the folder above: Rscript sample_data/export.R
library(survival)

save_table <- function(table, name) {
  write.csv(table, file.path("sample_data", name), row.names = FALSE, quote = FALSE, na = "")
}
years <- function(days) round(days / 365.25, 4)

first <- pbcseq[!duplicated(pbcseq$id), ]
# pbcseq codes treatment 0/1; the baseline table pbc documents 1 as the drug and 2 as placebo.
stopifnot(all(first$trt == (pbc$trt[match(first$id, pbc$id)] == 1)))
save_table(data.frame(
  id = first$id,
  years = years(first$futime),
  status = c("alive", "transplant", "death")[first$status + 1],
  treatment = c("placebo", "penicillamine")[first$trt + 1],
  age = round(first$age, 2),
  sex = ifelse(first$sex == "f", "female", "male")
), "pbc_subjects.csv")
before <- function(sign) {
  ave(c("absent", "present")[sign + 1], pbcseq$id, FUN = function(own) {
    c("unknown", own[!is.na(own)])[1 + c(0, head(cumsum(!is.na(own)), -1))]
  })
}
save_table(with(pbcseq, data.frame(
  id, year = years(day), ascites, hepato, spiders,
  edema = c("none", "mild", "resistant")[2 * edema + 1], stage,
  ascites_before = before(ascites), hepato_before = before(hepato),
  bilirubin = bili, albumin
)), "pbc_visits.csv")

save_table(with(gbsg, data.frame(
  id = pid, days = rfstime, event = status, tamoxifen = c("no", "yes")[hormon + 1],
  age, size, grade, nodes
)), "breast_cancer.csv")

save_table(with(veteran, data.frame(
  days = time, death = status, treatment = c("standard", "test")[trt],
  cell_type = celltype, karnofsky = karno, age
)), "veteran.csv")
