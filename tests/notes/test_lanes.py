import numba
import numpy as np
import pytest
from scipy.special import expit

from lib.notes import lanes
from lib.notes.lanes import LANES, load, sigmoid, store, tanh


@numba.njit
def squash(values, out):
    for at in range(0, len(values), LANES):
        store(out, (0, at), tanh(load(values, (at,))))
        store(out, (1, at), sigmoid(load(values, (at,))))


def test_tanh_and_sigmoid_are_right_to_float32s_precision():
    sizes = np.r_[0, np.geomspace(1e-30, 1e38, 2000), np.linspace(0, 20, 100_000), np.inf, np.nan]
    values = lanes.padded(np.r_[sizes, -sizes])
    out = lanes.empty(2, len(values))
    squash(values, out)
    np.testing.assert_allclose(out[0], np.tanh(values.astype(float)), rtol=5e-7)
    np.testing.assert_allclose(out[1], expit(values.astype(float)), rtol=0, atol=3e-7)


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize("rows", [0, 1, 3, 4, 9])
def test_multiply_equals_numpys_product_and_writes_no_other_row(rows, add):
    rng = np.random.default_rng(0)
    a = rng.normal(size=(rows, 7)).astype(np.float32)
    b, out = lanes.padded(rng.normal(size=(7, 70))), lanes.padded(rng.normal(size=(12, 70)))
    expected = out.copy()
    expected[:rows] = a @ b + add * out[:rows]
    lanes.multiply(a, b, out, add)
    np.testing.assert_allclose(out, expected, atol=1e-5)


def test_memory_is_reused_only_once_no_view_of_it_is_left():
    with lanes.reusing_memory():
        view = lanes.empty(lanes.LARGE)[:5]
        view[:], address = 7, view.ctypes.data
        other = lanes.zeros(lanes.LARGE)
        assert not np.shares_memory(view, other)
        del view
        again = lanes.empty(lanes.LARGE + 100)
        assert (again.ctypes.data, again[0]) == (address, 7)


def test_a_loop_runs_where_no_cache_can_be_kept():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # numba has no folder for a fileless function
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(namespace["double"])
    assert lanes.compiled(namespace["double"])(4) == 8
