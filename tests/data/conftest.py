import pytest


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes under a name that says nothing of the format, as the server does."""

    def save(content):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
