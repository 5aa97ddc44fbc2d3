# Kaggle Bike Sharing Demand: a stack under time folds. Every level learns only from the past.
task: regression
target: count
metric: rmsle
id: datetime

data: {train: train.csv, test: test.csv}

features:
  - {use: date_parts, columns: [datetime], parts: [days, weekday, hour]}
  - {use: target_mean, columns: [datetime_hour, workingday], combine: all, keep: true}

cv: {use: time_series, time: datetime, folds: 4, gap: 1}

models:
  lightgbm: {use: lightgbm, params: {num_leaves: 15, learning_rate: 0.1}}
  ridge: {use: ridge}

submission: {sample: sample_submission.csv}
