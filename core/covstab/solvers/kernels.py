"""The compiled solver: block coordinate ascent on the dual, and the optimality check."""

import math

import numpy as np

from covstab.compiled import kernel

SOLVED, FAILED = 0, 1
EPS = 2.0**-52


@kernel(fastmath={"contract", "reassoc"})
def factor_rows(L, first, size):
    for i in range(first, size):
        for j in range(i + 1):
            total = L[i, j]
            for m in range(j):
                total -= L[i, m] * L[j, m]
            if j < i:
                L[i, j] = total / L[j, j]
            elif total > 0:
                L[i, i] = math.sqrt(total)
            else:
                return False
    return True


@kernel(fastmath={"contract", "reassoc"})
def invert(A, out, L):
    n = len(A)
    for i in range(n):
        for j in range(n):
            L[i, j] = A[i, j]
    if not factor_rows(L, n - n, n):
        return np.nan
    log_det = 0.0
    for j in range(n - 1, -1, -1):
        log_det += 2 * math.log(L[j, j])
        for m in range(n):
            out[j, m] = 0.0
        for i in range(j + 1, n):
            c = L[i, j] / L[j, j]
            for m in range(j + 1, n):
                out[j, m] -= c * out[i, m]
        total = 1 / L[j, j] ** 2
        for i in range(j + 1, n):
            out[i, j] = out[j, i]
            total -= L[i, j] / L[j, j] * out[j, i]
        out[j, j] = total
    return log_det


@kernel(fastmath={"contract", "reassoc"})
def sweep(W, B, lo, hi, L, schur):
    n = len(W)
    active = np.empty(n, np.intp)
    sign, x, w, old = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    change = 0.0
    for j in range(n):
        k = 0
        for i in range(n):
            if B[j, i] != 0:
                active[k], sign[k], old[k] = i, np.sign(B[j, i]), B[j, i]
                k += 1
        done = k - k
        for _ in range(20 * n + 100):
            for p in range(done, k):
                for q in range(p + 1):
                    L[p, q] = W[active[p], active[q]]
            if not factor_rows(L, done, k):
                return np.nan
            for p in range(k):
                total = lo[j, active[p]] if sign[p] > 0 else hi[j, active[p]]
                for q in range(p):
                    total -= L[p, q] * x[q]
                x[p] = total / L[p, p]
            for p in range(k - 1, -1, -1):
                x[p] /= L[p, p]
                for q in range(p):
                    x[q] -= L[p, q] * x[p]
            step = 2.0
            for p in range(k):
                if x[p] * sign[p] < 0:
                    step = min(step, old[p] / (old[p] - x[p]))
            done = k
            if step <= 1:
                kept = 0
                for p in range(k):
                    if x[p] * sign[p] < 0 and old[p] / (old[p] - x[p]) <= step:
                        done = min(done, p)
                    else:
                        active[kept], sign[kept], old[kept] = (
                            active[p],
                            sign[p],
                            old[p] + step * (x[p] - old[p]),
                        )
                        kept += 1
                k = kept
                continue
            for i in range(n):
                w[i] = B[j, i] = 0.0
            for p in range(k):
                row, c = active[p], x[p]
                old[p] = B[j, row] = c
                for i in range(n):
                    w[i] += c * W[row, i]
            worst = 0.0
            for i in range(n):
                if i != j and B[j, i] == 0:
                    worst = max(worst, lo[j, i] - w[i], w[i] - hi[j, i])
            if worst < 1e-14:
                break
            for i in range(n):
                if (
                    i != j
                    and B[j, i] == 0
                    and max(lo[j, i] - w[i], w[i] - hi[j, i]) > worst / 2
                    and k < 2 * done + 4
                ):
                    active[k], sign[k], old[k] = i, np.sign(lo[j, i] - w[i]), 0.0
                    k += 1
        total = 1.0
        w[j] = 1.0
        for i in range(n):
            total -= B[j, i] * w[i]
        if not total > 0:
            return np.nan
        schur[j] = total
        for i in range(n):
            change = max(change, abs(W[j, i] - w[i]) / total)
            W[j, i] = W[i, j] = w[i]
    return change


@kernel()
def solve_members(scatters, lam, attractive, precision, covariance, report):
    n = scatters.shape[1]
    W, B, lo, hi, L = np.empty((n, n)), np.empty((n, n)), np.empty((n, n)), np.empty((n, n)), np.empty((n, n))
    scale, schur = np.empty(n), np.empty(n)
    for member in range(len(scatters)):
        S, K, C = scatters[member], precision[member], covariance[member]
        log_scale, shrink, top, plain = 0.0, 1.0, 0.0, not attractive
        for i in range(n):
            scale[i] = 1 / math.sqrt(S[i, i] + lam[i, i])
            log_scale += 2 * math.log(scale[i])
        for i in range(n):
            for j in range(n):
                s = scale[i] * scale[j]
                lo[i, j] = (S[i, j] - lam[i, j]) * s
                hi[i, j] = np.inf if attractive else (S[i, j] + lam[i, j]) * s
                B[i, j] = 0.0
                if i != j:
                    top = max(top, lo[i, j])
                    plain = plain and lam[i, j] == 0
                    if S[i, j] != 0:
                        shrink = min(shrink, lam[i, j] / abs(S[i, j]))
        for i in range(n):
            for j in range(n):
                W[i, j] = (
                    1.0 if i == j else top if attractive else (1 - shrink) * S[i, j] * (scale[i] * scale[j])
                )
        residual, sweeps, log_det = np.nan, 0, np.nan
        if plain:
            log_det = -invert(W, K, L)
            trace = 0.0
            for i in range(n):
                trace += K[i, i]
                for j in range(n):
                    C[i, j] = W[i, j]
            if trace * n * EPS < 1e-2:
                residual = trace * n * EPS
        while not plain and sweeps < 1000 and math.isfinite(log_scale):
            sweeps += 1
            change = sweep(W, B, lo, hi, L, schur)
            if math.isnan(change):
                break
            if change > 1e-8:
                continue
            for i in range(n):
                K[i, i] = 1 / schur[i]
                for j in range(i):
                    K[i, j] = K[j, i] = 0.0 - B[i, j] / schur[i]
            log_det = invert(K, C, L)
            M = K @ (C - W)
            total = 0.0
            for i in range(n):
                for j in range(n):
                    total += M[i, j] * M[j, i]
            if abs(total) < 1e-12 and math.isfinite(log_det):
                residual = math.sqrt(abs(total))
                break
        if math.isnan(log_det + log_scale):
            residual = np.nan
        for i in range(n):
            for j in range(n):
                K[i, j] *= scale[i] * scale[j]
                C[i, j] /= scale[i] * scale[j]
        report[member, 0], report[member, 1], report[member, 2] = residual, sweeps, log_det + log_scale
