import pytest


@pytest.fixture(autouse=True)
def logged(request, monkeypatch):
    """What would go to MLflow, which takes seconds to start. `real_mlflow` lets it through."""
    runs = {}
    if "real_mlflow" not in request.fixturenames:
        monkeypatch.setattr(
            "deceptbench.tracking.tracker.Tracker.log",
            lambda self, identity, signature, contents: runs.update({identity: contents()}),
        )
    return runs


@pytest.fixture
def real_mlflow():
    pass
