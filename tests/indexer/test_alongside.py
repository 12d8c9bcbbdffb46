import threading

import pytest

from indexer.jobs.alongside import alongside
from indexer.records import no_progress


def endless(progress):
    while True:
        progress("Learning", 1, 2)


def test_a_block_that_fails_stops_the_step():
    with pytest.raises(KeyboardInterrupt), alongside(endless, no_progress):
        raise KeyboardInterrupt


def test_after_the_block_the_step_reports_on_the_jobs_thread_and_can_be_cancelled():
    def cancel(*said):
        raise InterruptedError(said, threading.current_thread())

    with pytest.raises(InterruptedError) as raised, alongside(endless, cancel):
        pass
    assert raised.value.args == (("Learning", 1, 2), threading.current_thread())


def test_a_failure_of_the_step_fails_the_job():
    with pytest.raises(ZeroDivisionError), alongside(lambda progress: 1 / 0, no_progress):
        pass
