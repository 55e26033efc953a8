"""`device="cuda"` on a pretend GPU, which computes on the CPU but keeps CUDA's rules of placement.

This finds a tensor left on the wrong device. It says nothing of CUDA's own kernels.
"""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from lib.catalogue import MODELS, make_model
from lib.workspace import Workspace

GPU, CPU = torch.device("cuda"), torch.device("cpu")


def place(tensor):
    """Kept on the storage, so that views and parameters share it. None for a gradient."""
    return getattr((tensor._values() if tensor.is_sparse else tensor).untyped_storage(), "on", None)


def put(result, device):
    for tensor in tree_leaves(result):
        if isinstance(tensor, Tensor) and not tensor.is_sparse and not place(tensor):
            tensor.untyped_storage().on = device
    return result


def is_device(value):
    return isinstance(value, torch.device) or (isinstance(value, str) and value in ("cpu", "cuda"))


class PretendGpu(TorchFunctionMode):
    used = False

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        leaves = tree_leaves((args, kwargs))
        tensors = [each for each in leaves if isinstance(each, Tensor)]
        # A single number on the CPU may join any operation.
        places = {place(t) for t in tensors if t.ndim or place(t) == GPU} - {None}
        asked = next((torch.device(each) for each in leaves if is_device(each)), None)
        if function == Tensor.device.__get__:
            return place(args[0]) or CPU
        if name in ("__set__", "_parse_to", "_has_compatible_shallow_copy_type", "device"):
            return function(*args, **kwargs)
        if name == "backward":  # stay in this mode for a backward pass that is written in Python
            with self:
                given = kwargs.get("gradient")
                seed = (torch.ones_like(args[0]) if given is None else given,)
                return torch.autograd.graph._engine_run_backward(
                    args[:1], seed, False, False, (), allow_unreachable=True, accumulate_grad=True
                )
        if name in ("__array__", "numpy") and GPU in places and not kwargs.get("force"):
            raise TypeError("A tensor on the GPU was given to NumPy.")
        if name in ("to", "cpu") and (target := CPU if name == "cpu" else asked):
            self.used |= target == GPU
            return args[0] if place(args[0]) == target else put(args[0].clone(), target)
        if name in ("__getitem__", "__setitem__") and place(args[0]) == GPU:  # indices may be CPU's
            places = {GPU, *(place(t) for t in args[2:] if isinstance(t, Tensor))} - {None}
        if len(places) > 1 and name != "copy_":
            raise RuntimeError(f"{name} was given tensors on two devices.")
        args, kwargs = tree_map(lambda each: CPU if is_device(each) else each, (args, kwargs))
        self.used |= asked == GPU
        return put(function(*args, **kwargs), asked or next(iter(places), None if tensors else CPU))


@pytest.fixture(scope="module")
def work():
    return Workspace(profile="smoke")


def test_the_pretend_gpu_refuses_what_cuda_does():
    with PretendGpu():
        there = torch.ones(2).to("cuda") * 2
        for mistake in (lambda: there + torch.ones(2), lambda: torch.ones(2)[there.long() - 2]):
            with pytest.raises(RuntimeError, match="two devices"):
                mistake()
        with pytest.raises(TypeError, match="NumPy"):
            there.numpy()


@pytest.mark.parametrize(
    "name",
    ["uan-gvi", "uan-pn", "bayes-lr", "uan-distilled", "textcnn-attntonum", "textlstm-attntonum"],
)
def test_a_model_trains_there_and_comes_back_as_it_would_on_the_cpu(work, name):
    cohort = getattr(work, MODELS[name].source).development
    rows = cohort.data, cohort.outcomes.iloc[:, :1]
    with PretendGpu() as gpu:
        model = make_model(name, work.study, work.profile, device="cuda").fit(*rows)
        risks = model.predict_proba(cohort.data)
        restored = clone(model).restore(model.state())
    assert gpu.used
    np.testing.assert_allclose(restored.predict_proba(cohort.data), risks, atol=1e-6)
    here = make_model(name, work.study, work.profile).fit(*rows).predict_proba(cohort.data)
    assert np.abs(risks - here).mean() < 0.02
