"""Choosing 12 of 300 features, beside scikit-learn's SequentialFeatureSelector at the same number of fits.

Needs `pip install scikit-learn`.
"""

import numpy as np
from _shared import parse_arguments
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from coinac import BitProblem, solve

args = parse_arguments(__doc__)
feature_count = 20 if args.quick else 300
subset_size = 3 if args.quick else 12
training_row_count = 100 if args.quick else 600

rng = np.random.default_rng(0)
# Each feature is a noisy mix of a few latent factors, so many features are correlated.
factors = rng.normal(size=(training_row_count + 5000, 40))
loadings = rng.normal(size=(40, feature_count))
loadings[rng.random((40, feature_count)) >= 0.1] = 0
features = factors @ loadings
features += rng.normal(scale=0.7, size=features.shape)
target = features[:, :15] @ rng.normal(size=15) + rng.normal(scale=2, size=len(features))
train = slice(training_row_count)
test = slice(training_row_count, None)


def score_subset(mask):
    return cross_val_score(Ridge(), features[train, mask], target[train], cv=3).mean()


greedy = SequentialFeatureSelector(Ridge(), n_features_to_select=subset_size, cv=3).fit(features[train], target[train])
subset_count = sum(feature_count - step for step in range(subset_size))  # evaluated by the greedy selector
problem = BitProblem(feature_count, score_subset, maximize=True, ones=subset_size, noisy=False)
result = solve(problem, seed=1, max_evaluations=subset_count)

for name, mask in (("SequentialFeatureSelector", greedy.get_support()), ("coinac", result.best)):
    test_score = Ridge().fit(features[train, mask], target[train]).score(features[test, mask], target[test])
    print(
        f"{name}: R² is {score_subset(mask):.4f} by cross-validation of {subset_count:,} subsets, "
        f"and {test_score:.4f} on unseen rows"
    )
