"""Every pair of bullets whose TF-IDF cosine reaches a threshold, in bounded memory."""

from collections.abc import Sequence

import numpy as np

from wakeiq.text.terms import term_ids

_ROWS_AT_ONCE = 500


def similar_pairs(
    texts: Sequence[str], rows: Sequence[int], threshold: float, most: int
) -> list[tuple[int, int, float]]:
    """For each of `rows`, its `most` nearest other texts that reach the threshold, with the cosine."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    matrix = TfidfVectorizer(analyzer=lambda text: term_ids(text) or [0], dtype=np.float32).fit_transform(texts)
    transposed = matrix.T.tocsr()
    pairs = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[start : start + _ROWS_AT_ONCE]
        cosines = matrix[list(chunk)] @ transposed
        cosines.data[cosines.data < threshold - 1e-6] = 0
        cosines.eliminate_zeros()
        for row, first, end in zip(chunk, cosines.indptr, cosines.indptr[1:], strict=False):
            others, values = cosines.indices[first:end], cosines.data[first:end]
            nearest = [place for place in np.argsort(-values)[: most + 1] if others[place] != row][:most]
            pairs += [(row, int(others[place]), float(values[place])) for place in nearest]
    return pairs
