# Writes data/. Run in this folder: Rscript make_data.R
library(survival)
set.seed(1)

save_table <- function(table, name) {
  write.csv(table, file.path("data", name), row.names = FALSE, quote = FALSE)
}
subjects <- function(n) {
  data.frame(id = 1:n, arm = sample(c("control", "treated"), n, TRUE), age = round(rnorm(n, 60, 10)))
}

# Whole-number times, so that events tie with each other, with censorings and with entries.
n <- 240
cohort <- within(subjects(n), {
  stage <- sample(c("early", "late", "middle"), n, TRUE)
  site <- sample(c("east", "north", "west"), n, TRUE)
  family <- rep(1:(n / 3), each = 3)
  weight <- round(runif(n, 0.3, 3), 2)
  copies <- sample(1:4, n, TRUE)
})
risk <- with(cohort, exp(
  -0.5 * (arm == "treated") + 0.03 * (age - 60) + 0.6 * (stage == "late") + 0.5 * (site == "west") +
    rnorm(n / 3, sd = 0.5)[family]
))
onset <- ceiling(15 * rexp(n) / risk)
end <- sample(1:40, n, TRUE)
cohort$time <- pmin(onset, end)
cohort$event <- as.integer(onset <= end)
cohort$entry <- floor(runif(n) * rbinom(n, 1, 0.6) * cohort$time)
save_table(cohort, "cohort.csv")

n <- 700
doses <- within(subjects(n), {
  dose <- round(runif(n, 0, 10), 2)
  marker <- round(rgamma(n, 4), 2)
  logit <- -0.5 * (arm == "treated") + 0.03 * (age - 60) + sin(0.7 * dose) + 1.5 * log(marker / 4)
  response <- rbinom(n, 1, plogis(logit))
  rm(logit)
})
save_table(doses, "doses.csv")

n <- 400
ratings <- subjects(n)
trait <- with(ratings, 1.2 * (arm == "treated") - 0.08 * (age - 60))
shifts <- c(pain = 0, sleep = -0.8, mood = 0.6)
for (item in names(shifts)) {
  ratings[[item]] <- sapply(trait + shifts[[item]], function(u) {
    sample(4, 1, prob = exp(c(0, 0.3, 0, -0.6) + c(0, 0.3, 0.7, 1) * u))
  })
}
save_table(ratings, "ratings.csv")

save_table(with(heart, data.frame(
  id, start, stop, event, age = round(age + 48, 2), surgery, transplant
)), "heart.csv")
save_table(with(lung, data.frame(
  time, event = status - 1, age, sex = c("male", "female")[sex]
)), "lung.csv")
