# Amazon Employee Access: every column is a code, and the signal lies in their combinations.
task: binary
target: ACTION
metric: auc
id: id

data:
  train: train.csv
  test: test.csv

features:
  - {use: drop, columns: ROLE_CODE}   # the same as ROLE_TITLE
  - use: count
    columns: &codes [RESOURCE, MGR_ID, ROLE_ROLLUP_1, ROLE_ROLLUP_2, ROLE_DEPTNAME, ROLE_TITLE,
                     ROLE_FAMILY_DESC, ROLE_FAMILY]
    combine: [1, 2]
    include_test: true
    keep: true
  - {use: target_mean, columns: *codes, combine: [1, 2, 3], smoothing: 3, folds: 10}

cv: {use: stratified_kfold, folds: 10}

models:
  lightgbm:
    use: lightgbm
    params: {n_estimators: 300, learning_rate: 0.03, colsample_bytree: 0.2, max_bin: 63}

submission:
  sample: sample_submission.csv
