from ._keyword import KeywordEmbedder as KeywordEmbedder
from ._markup import readable_text as readable_text
from ._options import without_letters as without_letters
from ._question import QuestionEmbedder as QuestionEmbedder
from ._sentence import SentenceEmbedder as SentenceEmbedder
from .backends._cache import clear_cache as clear_cache
