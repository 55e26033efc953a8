"""Rows a second that the UANs train on, on one core, with 41 variables and 8 outcomes.

The baseline is the same network with attention computed plainly, for each row and variable.
"""

import time

import torch
from torch.nn.functional import softplus

from lib.registry.attention import AttentionPool
from lib.registry.uan import UAN
from lib.workspace import Workspace

EPOCHS = 6


def plain_forward(self, mixture):
    if mixture.ndim == 3:  # rows of each outcome's own
        pooled = plain_forward(self, mixture.flatten(0, 1)).unflatten(0, mixture.shape[:2])
        return pooled.diagonal(dim1=0, dim2=2).mT
    embeddings = mixture.new_zeros(len(mixture), len(self.trend), self.free.shape[1])
    embeddings = embeddings.index_add(1, self.owner, mixture[:, :, None] * self.embeddings())
    seen = embeddings.any(-1)
    scores = self.queries[:, 0] @ self.key(embeddings).mT / embeddings.shape[-1] ** 0.5
    weights = scores.masked_fill(~seen[:, None], -1e9).softmax(-1)
    evidence = (
        (softplus(self.evidence(embeddings)[..., 0] + 1) * seen).sum(1).clamp_min(1e-12).sqrt()
    )
    return weights @ self.value(embeddings) * evidence[:, None, None]


def rows_per_second(uncertainty, cohort):
    model = UAN(uncertainty, epochs=EPOCHS)
    start = time.process_time()
    model.fit(cohort.data, cohort.outcomes, cohort.patients)
    return EPOCHS * model.rows_per_epoch / (time.process_time() - start)


if __name__ == "__main__":
    torch.set_num_threads(1)
    cohort = Workspace().registry.development
    UAN(epochs=1).fit(cohort.data, cohort.outcomes)  # loads what torch imports on first use
    ours = {kind: rows_per_second(kind, cohort) for kind in ("gvi", "pn")}
    AttentionPool.forward = plain_forward
    for kind, rate in ours.items():
        plain = rows_per_second(kind, cohort)
        print(f"UAN-{kind.upper()}: {rate:,.0f} rows/s, {rate / plain:.1f} times the plain one")
