task: regression
target: y
metric: {use: rmse}
id: id
data:
  train: [train.csv]
  test: test.csv
  folder: ..
features:
- use: target_mean
  columns: [city]
holdout: 0.2
cv: {use: kfold, folds: 2}
models:
  ridge: {use: ridge}
  trees:
    use: lightgbm
    params: {n_estimators: 3, num_leaves: 3, min_data_in_leaf: 5}
  forest:
    use: extra_trees
    params: {n_estimators: 2, max_depth: 3}
postprocess:
- {use: clip}
submission: {sample: sample.csv}
