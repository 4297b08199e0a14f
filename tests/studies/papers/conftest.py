"""Reproductions without worker processes, each of which would import scikit-learn anew."""

from concurrent.futures import Future

import pytest

from deceptbench.harness.worker import Worker


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    monkeypatch.setattr(Worker, "submit", submit)
