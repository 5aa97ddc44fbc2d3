# The classic six-model Zillow stack, as competitors write it by hand. The speed benchmark runs it.
task: regression
target: logerror
metric: mae
id: parcelid
seed: 2016

data:
  train: train_2016_v2.csv
  join:
    - {file: properties_2016.csv, on: parcelid}
  where: -0.4 < logerror < 0.42

features:
  - {use: drop, columns: [propertyzoningdesc, propertycountylandusecode]}
  - {use: ordinal, columns: text}
  - {use: fill_missing, columns: numeric, value: -1}
  - use: one_hot
    keep: true
    columns: [heatingorsystemtypeid, propertylandusetypeid, storytypeid, airconditioningtypeid,
              architecturalstyletypeid, buildingclasstypeid, buildingqualitytypeid,
              typeconstructiontypeid]
  - use: formula
    define:
      N-LivingAreaError: calculatedfinishedsquarefeet / finishedsquarefeet12
      N-LivingAreaProp: calculatedfinishedsquarefeet / lotsizesquarefeet
      N-LivingAreaProp2: finishedsquarefeet12 / finishedsquarefeet15
      N-TotalRooms: bathroomcnt + bedroomcnt
      N-location-2: latitude * longitude
      N-ValueRatio: taxvaluedollarcnt / taxamount
      N-TaxScore: taxvaluedollarcnt * taxamount
  - {use: date_parts, columns: [transactiondate], parts: [month]}

cv: {use: kfold, folds: 5}

models:
  random_forest:
    use: random_forest
    params: {n_estimators: 50, max_depth: 8, min_samples_split: 100, min_samples_leaf: 30}
  xgboost:
    use: xgboost
    params: {n_estimators: 50, min_child_weight: 12, learning_rate: 0.27, max_depth: 6,
             subsample: 0.77, reg_lambda: 0.8, reg_alpha: 0.4, base_score: 0}
  lightgbm:
    use: lightgbm
    params: {n_estimators: 50, max_bin: 10, learning_rate: 0.321, metric: l1, sub_feature: 0.34,
             bagging_fraction: 0.85, bagging_freq: 40, num_leaves: 512, min_data: 500,
             min_hessian: 0.05, feature_fraction_seed: 2, bagging_seed: 3}
  extra_trees: {use: extra_trees}
  adaboost: {use: adaboost}
  decision_tree: {use: decision_tree}

meta: {use: linear}
keep_models: false

submission:
  sample: sample_submission.csv
  decimals: 4
  columns:
    201610: &october {transactiondate: 2016-10-01}
    201611: *october
    201612: *october
    201710: *october
    201711: *october
    201712: *october
