import pytest

import plpcf


@pytest.fixture
def imported(tmp_path):
    """Imports a network from its text."""

    def run(text, **options):
        path = tmp_path / "net"
        path.write_bytes(text.encode())
        return plpcf.import_network(path, **options)

    return run
