# March Machine Learning Mania 2015: the chance that one team beats another, from the seeds and the
# regular season. Each season is predicted by a model of the other seasons.
task: binary
target: a_won   # made by the mirror
metric: log_loss
id: id

data:
  train: tourney_compact_results.csv
  mirror: {winner: w*, loser: l*}   # wteam and lteam become a_team and b_team, both ways round
  derive:                           # the sample has only ids such as 2011_1103_1106
    season: part(id, '_', 0)
    a_team: part(id, '_', 1)
    b_team: part(id, '_', 2)
  join:
    - {file: tourney_seeds.csv, on: {season: season, a_team: team}, prefix: a_}
    - {file: tourney_seeds.csv, on: {season: season, b_team: team}, prefix: b_}
    - &regular_season
      file: regular_season_compact_results.csv
      mirror: {winner: w*, loser: l*}
      derive: {margin: a_score - b_score}
      aggregate: {mean: margin}
      on: [season, a_team]
      prefix: a_
    - <<: *regular_season
      on: {season: season, b_team: a_team}
      prefix: b_
  where: season <= 2014

features:
  - use: formula
    define:
      seed_gap: number(a_seed) - number(b_seed)   # W01 is seed 1
      margin_gap: a_margin_mean - b_margin_mean
  - {use: drop, columns: [season, a_*, b_*]}

cv: {use: group_kfold, group: season, folds: all}

models:
  logistic: {use: logistic}

submission:
  sample: sample_submission.csv
