from ._keyword import KeywordEmbedder as KeywordEmbedder
from ._question import QuestionEmbedder as QuestionEmbedder
from ._sentence import SentenceEmbedder as SentenceEmbedder
from .backends._cache import clear_cache as clear_cache
