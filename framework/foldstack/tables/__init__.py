"""From the recipe's files to training rows, a target, test rows and the submission's layout."""
