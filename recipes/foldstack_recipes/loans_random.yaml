# Lending Club loans (Spanish edition): ten random trials of a forest.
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
      sampler: random
      trials: 10
      space:
        n_estimators: {low: 105, high: 199}
        max_depth: {low: 2, high: 14}
        min_samples_split: {low: 100, high: 350}
