# Kaggle Playground S3E5 (wine quality): grades as a regression, cut into labels at fitted points.
task: regression
target: quality
metric: qwk
id: Id

data: {train: train.csv, test: test.csv}

models:
  lightgbm: {use: lightgbm, params: {num_leaves: 8}}
  forest: {use: extra_trees, params: {min_samples_leaf: 5, max_features: 0.5}}
  ridge: {use: ridge}

postprocess: [cut_points]

submission: {sample: sample_submission.csv}
