from copy import deepcopy

import torch
from torch import nn

from lib.base.adam import FlatAdam


def test_the_steps_are_those_of_torchs_adamw_with_clipping():
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
    theirs = deepcopy(ours)
    flat = FlatAdam([ours[0].parameters(), ours[2].parameters()], clip_norm=0.9, weight_decay=0.1)
    groups = [{"params": theirs[i].parameters(), "lr": lr} for i, lr in [(0, 0.1), (2, 0.02)]]
    plain, clipped = torch.optim.AdamW(groups, weight_decay=0.1), set()
    for rows in torch.randn(30, 8, 3):
        (ours(rows) - rows[:, :1]).square().sum().backward()
        flat.step(0.1, 0.02, rows=len(rows))
        plain.zero_grad()
        (theirs(rows) - rows[:, :1]).square().mean().backward()
        clipped.add(nn.utils.clip_grad_norm_(theirs.parameters(), 0.9).item() > 0.9)
        plain.step()
    flat.release()
    assert clipped == {True, False}
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
