import pytest
from hypothesis import settings

from semgraph.datasets import load_questions
from semgraph.text import clear_cache

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def questions():
    return load_questions(return_X_y=True)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the language model, starting from an empty memory cache."""
    from semgraph.text._encoder import Encoder

    seen, encode = [], Encoder.encode

    def spy(self, texts):
        seen.extend(texts)
        return encode(self, texts)

    monkeypatch.setattr(Encoder, "encode", spy)
    clear_cache()
    return seen
