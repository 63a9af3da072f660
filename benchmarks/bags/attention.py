"""The peer on rare witnesses: attention pooling (Ilse, Tomczak and Welling 2018), in NumPy."""

import numpy as np
from scipy import special

_HIDDEN, _ATTENDING, _DROPOUT, _RATE, _EPOCHS = 64, 32, 0.25, 1e-3, 40


class Attention:
    """Two classes; Adam, with one bag a step."""

    def fit(self, bags: list[np.ndarray], y: np.ndarray) -> "Attention":
        random, some = np.random.default_rng(0), np.vstack([bag[:500] for bag in bags])
        self.mean, self.unit = some.mean(axis=0), np.sqrt(some.var(axis=0).mean())
        shapes = (some.shape[1], _HIDDEN), (_HIDDEN, _ATTENDING), (_ATTENDING,), (_HIDDEN,)
        weights = [random.uniform(-1, 1, shape) / np.sqrt(shape[0]) for shape in shapes]
        self.weights = [x.astype(np.float32) for x in (*weights, np.zeros(_HIDDEN), np.zeros(1))]
        first, second = ([np.zeros_like(x) for x in self.weights] for _ in range(2))
        order = np.concatenate([random.permutation(len(bags)) for _ in range(_EPOCHS)])
        for step, k in enumerate(order, 1):
            kept = random.random((len(bags[k]), _HIDDEN), np.float32) > _DROPOUT
            slopes = self._slopes(bags[k], int(y[k]), kept / np.float32(1 - _DROPOUT))
            for weight, slope, m, v in zip(self.weights, slopes, first, second, strict=True):
                m += 0.1 * (slope - m)
                v += 0.001 * (slope * slope - v)
                weight -= _RATE / (1 - 0.9**step) * m / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
        return self

    def score(self, bags: list[np.ndarray], y: np.ndarray) -> float:
        return float(np.mean([self._forward(bag, 1)[-1] > 0 for bag in bags] == y))

    def _forward(self, bag: np.ndarray, kept: np.ndarray | int) -> tuple:
        inner, attending, focus, outer, shift, bias = self.weights
        X = (bag - self.mean) / self.unit
        hidden = np.maximum(X @ inner + shift, 0) * kept
        keys = np.tanh(hidden @ attending)
        shares = special.softmax(keys @ focus)
        return X, hidden, keys, shares, (shares @ hidden @ outer + bias)[0]

    def _slopes(self, bag: np.ndarray, label: int, kept: np.ndarray) -> list[np.ndarray]:
        _, attending, focus, outer, _, _ = self.weights
        X, hidden, keys, shares, logit = self._forward(bag, kept)
        error, scores = special.expit(logit) - label, hidden @ outer
        on_focus = error * shares * (scores - shares @ scores)
        on_keys = np.outer(on_focus, focus) * (1 - keys * keys)
        on_hidden = (error * np.outer(shares, outer) + on_keys @ attending.T) * kept * (hidden > 0)
        weights = X.T @ on_hidden, hidden.T @ on_keys, on_focus @ keys, error * (shares @ hidden)
        return [*weights, on_hidden.sum(axis=0), error]
