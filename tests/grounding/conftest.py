import pytest

from plpcf.grounding.native import Native


@pytest.fixture
def verdicts(monkeypatch):
    """Whether our grounder took each question that it was offered."""
    found, accepts = [], Native.accepts
    monkeypatch.setattr(Native, "accepts", lambda *args: found.append(accepts(*args)) or found[-1])
    return found
