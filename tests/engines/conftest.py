from types import SimpleNamespace

import pytest

from plpcf.base import progress


@pytest.fixture
def stages():
    found = []
    listener = SimpleNamespace(begin=lambda stage: None, end=lambda stage, seconds, size: found.append((stage, size)))
    token = progress.listener.set(listener)
    yield found
    progress.listener.reset(token)
