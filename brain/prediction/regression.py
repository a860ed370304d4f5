"""The one step of learning that needs scikit-learn, in a module that loads without Django."""

import numpy as np


def coefficients(columns: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=0.1, solver="newton-cholesky").fit(columns, outcomes, weights).coef_[0]
