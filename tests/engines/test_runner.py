import os
import subprocess
import sys
import threading

import pytest

from plpcf.base.errors import OutOfTime
from plpcf.base.progress import time_limit
from plpcf.engines import TooLarge
from plpcf.engines.bdd.runner import Runner


@pytest.fixture
def stuck():
    """A job whose first step lasts until the test is over."""
    over = threading.Event()

    def job():
        while not over.is_set():
            pass

    yield job
    over.set()


def test_a_step_that_does_not_end_is_given_up(stuck):
    with pytest.raises(TooLarge, match="one step"):
        Runner(10, patience=0.05).run(stuck)


def test_the_time_limit_does_not_wait_for_a_step(stuck):
    with pytest.raises(OutOfTime), time_limit(0.05):
        Runner(10, patience=1000).run(stuck)


def test_the_environment_is_left_as_it_was():
    before = dict(os.environ)
    with Runner(10, patience=1).small_stacks():
        assert int(os.environ["OXIDD_STACK_SIZE"]) < 10**8
    assert dict(os.environ) == before


def test_the_host_gets_the_whole_of_oxidd():
    code = """
import sys
from plpcf.engines.bdd.library import BCDDManager
assert "oxidd.zbdd" not in sys.modules
import oxidd
assert oxidd.__version__ and oxidd.bcdd.BCDDManager is BCDDManager and oxidd.zbdd.ZBDDManager
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
