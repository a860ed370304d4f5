"""The one step of learning that needs scikit-learn, in a module that loads without Django."""

import numpy as np


def coefficients(columns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    # The same as C=0.1, a parameter that scikit-learn 1.10 warns of and 1.14 drops.
    return LogisticRegression(solver="newton-cholesky").fit(columns, outcomes, weights / 10).coef_[0]
