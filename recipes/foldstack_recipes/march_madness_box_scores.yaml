# Out-of-fold statistics of the tournament's box scores, for each team of a game.
# This shows the arithmetic only. Its score means nothing: a team's other games include later
# rounds, which it plays only if it has won this one. march_madness.yaml is the honest recipe.
task: binary
target: a_won
metric: log_loss
id: id

data:
  train: tourney_detailed_results.csv
  mirror: {winner: w*, loser: l*}
  derive:
    season: part(id, '_', 0)
    a_team: part(id, '_', 1)
    b_team: part(id, '_', 2)

features:
  - use: outcome_stats
    columns: [a_score, a_fg*, a_ft*, a_or, a_dr, a_ast, a_to, a_stl, a_blk, a_pf]
    by: [season, a_team]
    aggregates: [mean, max]
    join:
      own_: [season, a_team]
      rival_: [season, b_team]
  - {use: drop, columns: [season, a_team, b_team]}

cv: {use: kfold, folds: 5}

models:
  logistic: {use: logistic, params: {C: 0.01}}

submission:
  sample: sample_submission.csv
