import pytest
from hypothesis import settings

from semgraph.datasets import load_questions
from semgraph.text import clear_cache
from semgraph.text.backends._onnx_encoder import OnnxEncoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def questions():
    return load_questions(return_X_y=True)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach a named model on the CPU, starting from an empty memory cache."""
    seen, encode = [], OnnxEncoder.encode

    def spy(self, texts):
        seen.extend(texts)
        return encode(self, texts)

    monkeypatch.setattr(OnnxEncoder, "encode", spy)
    clear_cache()
    return seen
