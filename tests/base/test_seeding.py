import time
from concurrent.futures import ThreadPoolExecutor

import torch

from lib.base.seeding import torch_seed


def draw(seed):
    with torch_seed(seed):
        time.sleep(0.01)  # lets another thread in
        return torch.rand(3).tolist()


def test_threads_draw_what_they_would_alone_and_leave_the_global_generator():
    before = torch.get_rng_state()
    alone = [torch.rand(3, generator=torch.Generator().manual_seed(i)).tolist() for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(8))) == alone
    assert torch.equal(torch.get_rng_state(), before)
