# The Zillow Prize: property features, a tuned two-level stack, and six months for each parcel.
task: regression
target: logerror
metric: mae
id: parcelid
seed: 2016

data:
  train: train_2016_v2.csv
  join:
    - {file: properties_2016.csv, on: parcelid}
  fit_where: -0.4 < logerror < 0.42   # outliers are not learned from, but they are scored

features:
  - use: formula
    define:
      living_area_error: calculatedfinishedsquarefeet / finishedsquarefeet12
      living_area_share: calculatedfinishedsquarefeet / lotsizesquarefeet
      finished_share: finishedsquarefeet12 / finishedsquarefeet15
      total_rooms: bathroomcnt + bedroomcnt
      location: latitude * longitude
      value_ratio: taxvaluedollarcnt / taxamount
      tax_score: taxvaluedollarcnt * taxamount
  - {use: date_parts, columns: [transactiondate], parts: [month]}
  - {use: target_mean, columns: [regionidzip, propertyzoningdesc], smoothing: 20}
  - {use: one_hot, columns: ["*typeid"]}
  - {use: ordinal, columns: text}

cv: {use: kfold, folds: 5}

models:
  lightgbm:
    use: lightgbm
    params: {objective: l1, n_estimators: 300, learning_rate: 5e-2}
    search:
      trials: 8
      space:
        num_leaves: {low: 4, high: 64, log: true}
        min_data: [20, 100, 500]
        sub_feature: {low: 0.2, high: 0.8}
  xgboost:
    use: xgboost
    params: {n_estimators: 100, learning_rate: 0.05, max_depth: 4, min_child_weight: 12}
  forest:
    use: random_forest
    params: {n_estimators: 50, max_depth: 8, min_samples_leaf: 30, max_features: 0.3}
  ridge:
    use: ridge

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
