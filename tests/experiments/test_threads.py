import subprocess
import sys

import pytest
from threadpoolctl import threadpool_info

from lib.experiments import runner  # noqa: F401  (it loads the BLAS libraries)

# In a process of its own, since the limits outlast the fits.
OVERLAPPING_FITS = """
from threading import Event, Thread
from threadpoolctl import threadpool_info, threadpool_limits
from lib.experiments.worker import Job, execute

def fit(began, may_end):
    began.set()
    may_end.wait()
    print(max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"))
    return {}

def start():
    began, may_end = Event(), Event()
    thread = Thread(target=execute, args=(Job(None, fit, "", (may_end,), {}, set(), None), began))
    thread.start()
    began.wait()
    return thread, may_end

widen = Thread(target=threadpool_limits, args=(2,))
widen.start()
widen.join()
for thread, may_end in [start(), start()]:
    may_end.set()
    thread.join()
"""


def test_one_fits_end_does_not_lift_anothers_limit_on_threads():
    if not any(each["user_api"] == "blas" for each in threadpool_info()):
        pytest.skip("Apple's Accelerate has no limit that threadpoolctl can set")
    done = subprocess.run([sys.executable, "-c", OVERLAPPING_FITS], capture_output=True, check=True)
    assert done.stdout.split() == [b"1", b"1"]
