"""The regressions that the fitters share."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

_SHRINKAGE = 0.001  # how hard a feature's mean weight is pulled toward zero


def choice(
    features: list[np.ndarray],
    targets: list[np.ndarray],
    kinds: np.ndarray,
    least: list[float],
    ties: np.ndarray | None = None,
) -> np.ndarray:
    """Softmax over each question's candidates. `kinds` has each question's shares; the result, a row for each kind.

    `ties` says, for each two kinds, how hard their weights are pulled together.
    """
    longest = max(map(len, targets))
    spread = np.concatenate(features).std(axis=0) + 1e-6
    rows = np.array([np.pad(one / spread, ((0, longest - len(one)), (0, 0))) for one in features], np.float32)
    wanted = np.array([np.pad(one, (0, longest - len(one))) for one in targets], np.float32)
    padding = np.array([np.arange(longest) >= len(one) for one in targets]) * np.float32(1e3)
    wanted /= wanted.sum()

    count = kinds.shape[1]
    ties = np.zeros((count, count)) if ties is None else ties
    penalty = np.diag(ties.sum(axis=1)) - ties + _SHRINKAGE / count**2

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(kinds.shape[1], -1)
        scores = (rows @ (kinds @ weights).astype(np.float32)[:, :, None])[..., 0]
        log_chances = log_softmax(scores - padding, axis=1)
        errors = np.exp(log_chances) * wanted.sum(axis=1, keepdims=True) - wanted
        pull = penalty @ weights
        slope = kinds.T @ (errors[:, None] @ rows)[:, 0] + 2 * pull
        return float((pull * weights).sum() - (wanted * log_chances).sum()), slope.ravel()

    start = np.zeros(kinds.shape[1] * rows.shape[2])
    bounds = [(bound, None) for bound in least * spread] * kinds.shape[1]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 100})
    return found.x.reshape(kinds.shape[1], -1) / spread


def yes_or_no(features: np.ndarray, is_yes: np.ndarray) -> np.ndarray:
    """Logistic, without its bias: the caller sets the bar."""
    spread = features.std(axis=0) + 1e-6
    model = LogisticRegression(C=0.1, class_weight="balanced").fit((features - features.mean(axis=0)) / spread, is_yes)
    return model.coef_[0] / spread


def telling(table: sparse.csr_matrix, is_so: np.ndarray) -> np.ndarray:
    """A feature that is much commoner on one side may get a larger weight, as "no longer" must."""
    share = is_so.mean()
    among_yes, among_no = ((table[side] != 0).sum(axis=0).A1 for side in (is_so, ~is_so))
    ratio = (among_yes / share + 4) / (among_no / (1 - share) + 4)
    return np.sqrt(0.3 + np.abs(np.log(ratio)))
