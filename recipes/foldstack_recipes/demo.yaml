# The demo: predict the error of a home's estimated price, for each parcel in six months.
task: regression
target: logerror
metric: mae
id: parcelid

data:
  train: train_2016_v2.csv
  join:
    - {file: properties_2016.csv, on: parcelid}

features:
  - use: formula
    define:
      value_per_tax: taxvaluedollarcnt / taxamount
      built_share: calculatedfinishedsquarefeet / lotsizesquarefeet
  - {use: date_parts, columns: [transactiondate], parts: [month]}
  - {use: target_mean, columns: [regionidzip]}   # cross-fitted inside each fold

models:
  lightgbm:
    use: lightgbm
    params: {objective: huber, alpha: 0.03, learning_rate: 0.2, num_leaves: 8}
    search: {trials: 4}
  forest: {use: random_forest, params: {n_estimators: 50, min_samples_leaf: 10, max_features: 0.4}}
  ridge: {use: ridge}

submission:
  sample: sample_submission.csv
  decimals: 4
  columns:
    201610: {transactiondate: 2016-10-01}
    201611: {transactiondate: 2016-11-01}
    201612: {transactiondate: 2016-12-01}
    201710: {transactiondate: 2017-10-01}
    201711: {transactiondate: 2017-11-01}
    201712: {transactiondate: 2017-12-01}
