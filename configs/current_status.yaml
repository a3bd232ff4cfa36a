# Simulated current-status data: each subject is inspected once, and all that is known is
# whether the event had happened by then.
model: cox                    # or proportional_odds
data: ../sample_data/current_status.csv
id: id

survival:
  censoring: current_status
  time: time                  # of the inspection
  event: event                # 1 if the event came at or before it
  covariates: [arm, age]
