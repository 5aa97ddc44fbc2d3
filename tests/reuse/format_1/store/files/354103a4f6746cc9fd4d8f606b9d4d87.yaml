task: regression
target: y
metric: {use: rmse}
id: id
data:
  train: [train.csv]
  test: test.csv
  folder: ..
holdout: 0.2
cv: {use: kfold, folds: 2}
models:
  knn: {use: knn}
postprocess:
- {use: clip}
submission: {sample: sample.csv}
