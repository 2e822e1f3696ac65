import os
import threading

import pytest

from toolkit_export.base.silence import silenced


def test_two_threads_that_overlap_give_the_streams_back(capfd):
    entered, may_leave = threading.Event(), threading.Event()

    def outlast():
        with silenced():
            entered.set()
            may_leave.wait()
            os.write(2, b"noise")

    thread = threading.Thread(target=outlast)
    with silenced():
        thread.start()
        entered.wait()
    may_leave.set()
    thread.join()
    os.write(1, b"result")
    os.write(2, b"message")
    assert capfd.readouterr() == ("result", "message")


def test_verbose_logs_stay_off_standard_output_and_an_error_restores_it(capfd):
    with pytest.raises(ZeroDivisionError), silenced(verbose=True):
        os.write(1, b"log")
        raise ZeroDivisionError
    os.write(1, b"result")
    assert capfd.readouterr() == ("result", "log")
