"""Choosing one frame from each group: eqs. 13 to 15 of doi:10.1186/s13640-016-0122-9."""

import highspy
import numpy as np

from vsum_core.algorithms.distances import best_in_each


def l1_shrinkage(dimensions: int, full_dimensions: int) -> float:
    """How much smaller eq. 14's second term is once the vectors are turned into fewer dimensions.

    An error of one length, spread over d dimensions, has an L1 norm that grows as √d. λ has to shrink as much, or the
    frames' costs decide alone.
    """
    return float(np.sqrt(dimensions / full_dimensions))


def reconstruction_weights(centres: np.ndarray, ridge: float) -> np.ndarray:
    """Eq. 13. Row i rebuilds centre i from the other centres, with weights that sum to one."""
    count = len(centres)
    weights = np.zeros((count, count))
    for row in range(count):
        others = np.arange(count) != row
        offsets = centres[others] - centres[row]
        solution = np.linalg.solve(offsets @ offsets.T + ridge * np.eye(count - 1), np.ones(count - 1))
        weights[row, others] = solution / solution.sum()
    return weights


def choose(
    vectors: np.ndarray, groups: np.ndarray, costs: np.ndarray, centres: np.ndarray, quality_weight: float, ridge: float
) -> np.ndarray:
    """The frame of each group that minimises eq. 14. Raising `quality_weight` favours low `costs`.

    A lone group has no others to be rebuilt from, so there the distance to its centre takes that term's place.
    """
    if len(centres) == 1:
        return np.argmin(quality_weight * costs + np.abs(vectors - centres).sum(axis=1), keepdims=True)
    residual = np.eye(len(centres)) - reconstruction_weights(centres, ridge)
    shares = relax(vectors, groups, quality_weight * costs, residual)
    return _iterated_conditional_modes(best_in_each(groups, -shares), vectors, groups, quality_weight * costs, residual)


def relax(vectors: np.ndarray, groups: np.ndarray, prices: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Eq. 15's linear programme: each frame's share in its group's choice. `residual` is I - W."""
    count, errors = len(residual), len(residual) * vectors.shape[1]
    # Rows: (I - W)XQ - U + V = 0, then the shares of each group sum to one. Columns: the shares, U and V.
    effects = (residual[:, groups].T[:, :, None] * vectors[:, None, :]).reshape(len(vectors), errors)
    rows = np.column_stack([np.tile(np.arange(errors), (len(vectors), 1)), errors + groups])
    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = len(vectors) + 2 * errors, errors + count
    lp.col_cost_ = np.append(prices, np.ones(2 * errors))
    lp.col_lower_, lp.col_upper_ = np.zeros(lp.num_col_), np.full(lp.num_col_, highspy.kHighsInf)
    lp.row_lower_ = lp.row_upper_ = np.append(np.zeros(errors), np.ones(count))
    lp.a_matrix_.start_ = np.append(np.arange(len(vectors)) * (errors + 1), rows.size + np.arange(2 * errors + 1))
    lp.a_matrix_.index_ = np.append(rows, np.tile(np.arange(errors), 2))
    lp.a_matrix_.value_ = np.append(np.column_stack([effects, np.ones(len(vectors))]), np.repeat([-1, 1], errors))
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("presolve", "off")  # there is nothing to remove from a dense programme
    solver.passModel(lp)
    solver.run()
    return np.array(solver.getSolution().col_value[: len(vectors)])


def _iterated_conditional_modes(
    chosen: np.ndarray, vectors: np.ndarray, groups: np.ndarray, prices: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """Give each group in turn its best frame, the others held fixed, until none changes."""
    changed = True
    while changed:
        changed = False
        for group in range(len(chosen)):
            members = np.flatnonzero(groups == group)
            moves = vectors[members] - vectors[chosen[group]]
            errors = residual @ vectors[chosen] + residual[:, group][None, :, None] * moves[:, None, :]
            totals = prices[members] + np.abs(errors).sum(axis=(1, 2))
            if totals.min() < totals[members == chosen[group]][0] - 1e-9:
                chosen[group], changed = members[totals.argmin()], True
    return chosen
