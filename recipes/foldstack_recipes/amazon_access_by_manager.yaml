# Kaggle Amazon Employee Access: a stack under group folds, scored on managers it has not seen.
task: binary
target: ACTION
metric: auc
id: id

data: {train: train.csv, test: test.csv}

features:
  - {use: count, columns: [RESOURCE, ROLE_*], keep: true}
  - {use: target_mean, columns: [RESOURCE, ROLE_*]}   # its inner folds keep managers together too
  - {use: drop, columns: [MGR_ID]}

cv: {use: stratified_group_kfold, group: MGR_ID, folds: 5}

models:
  lightgbm: {use: lightgbm, params: {num_leaves: 15, learning_rate: 0.1}}
  logistic: {use: logistic}

submission: {sample: sample_submission.csv}
