# Kaggle House Prices: a few formulas, a target mean and three models.
task: regression
target: SalePrice
metric: rmsle
id: Id

data: {train: train.csv, test: test.csv}

features:
  - use: formula
    define:
      total_area: TotalBsmtSF + `1stFlrSF` + `2ndFlrSF`
      age: YrSold - YearBuilt
      log_living_area: log1p(GrLivArea)
  - {use: target_mean, columns: [Neighborhood]}

models:
  lightgbm: {use: lightgbm, search: {trials: 10}}
  xgboost: {use: xgboost}
  ridge: {use: ridge}

submission: {sample: sample_submission.csv}
