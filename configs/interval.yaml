# Simulated interval-censored data: the event fell between two inspections, in (left, right].
model: cox                    # or proportional_odds
data: ../sample_data/interval.csv
id: id

survival:
  censoring: interval
  left: left                  # 0 if the event came before the first inspection
  right: right                # empty if it had not come by the last
  covariates: [arm, age]
