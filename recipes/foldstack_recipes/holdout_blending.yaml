# Kaggle Playground S3E14 (wild blueberry yield): holdout blending. The base models learn from one
# half of the rows, and a linear model without intercept from their predictions for the other.
task: regression
target: yield
metric: mae
id: id

data: {train: train.csv, test: test.csv}

cv: {use: holdout, share: 0.5}

models:
  boosting: {use: gradient_boosting, params: {max_features: 0.5}}
  forest: {use: random_forest, params: {n_estimators: 50, min_samples_leaf: 5, max_features: 0.5}}

meta: {use: linear, intercept: false}

submission: {sample: sample_submission.csv}
