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

# Without refit, no model that predicts the test rows would have seen the last period.
models:
  lightgbm: {use: lightgbm, params: {num_leaves: 15, learning_rate: 0.1}, refit: true}
  ridge: {use: ridge, refit: true}

submission: {sample: sample_submission.csv}
