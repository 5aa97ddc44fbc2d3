# Lending Club loans (Spanish edition): cross-validation with a sealed holdout, and no test file.
task: binary
target: estado_del_prestamo
positive: completamente_pagado
metric: auc
also_report: [f1, accuracy]
seed: 123

data: {train: loans.parquet, drop_duplicates: true}

features:
  - {use: drop, columns: [estado_de_verificacion]}
  - {use: to_number, columns: [tasa_de_interes]}   # "10.65%" becomes 10.65
  - {use: one_hot, columns: text, drop_first: true}

holdout: 0.2
cv: {use: stratified_kfold, folds: 5}

models:
  logistic:
    use: logistic
    params: {C: 1e10, solver: newton-cg}
  forest:
    use: random_forest
    params: {n_estimators: 100, max_depth: 3}
