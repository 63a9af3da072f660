import pytest

from fewparts.sparse import _atoms


@pytest.fixture
def no_room_for_gram(monkeypatch):
    """Calling this makes the engine compute Gram rows on demand, as it does for many atoms."""
    return lambda: monkeypatch.setattr(_atoms, "MAX_GRAM_BYTES", 0)
