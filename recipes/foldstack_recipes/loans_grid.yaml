# Lending Club loans (Spanish edition): a 90-point grid over a forest.
task: binary
target: estado_del_prestamo
positive: completamente_pagado
metric: auc
seed: 123

data: {train: loans.parquet, drop_duplicates: true}

features:
  - {use: drop, columns: [estado_de_verificacion]}
  - {use: to_number, columns: [tasa_de_interes]}
  - {use: one_hot, columns: text, drop_first: true}

holdout: 0.2
cv: {use: stratified_kfold, folds: 3}

models:
  forest:
    use: random_forest
    search:
      sampler: grid
      space:
        n_estimators: [50, 75, 100, 150, 200]
        max_depth: [3, 4, 5]
        criterion: [gini, entropy]
        min_samples_split: [150, 200, 300]
