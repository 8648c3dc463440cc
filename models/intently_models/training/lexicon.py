"""The words that a model takes for common, when it corrects typos."""

import re
from collections import Counter
from collections.abc import Sequence

from intently_models.training.domains import Domain
from intently_models.training.grammar import Grammar

LEAST_TEXTS = 3  # a word that fewer hold may be a typo itself
MOST_WORDS = 20_000


def common_words(domains: Sequence[Domain]) -> str:
    """Those of the examples and of the grammar, the most frequent first."""
    texts = [text for domain in domains for intent in domain.intents for text in intent.examples]
    texts += Grammar().sources * LEAST_TEXTS
    counts = Counter(word for text in texts for word in sorted(set(re.findall("[a-z]+", text.lower()))))
    return " ".join(word for word, count in counts.most_common(MOST_WORDS) if count >= LEAST_TEXTS)
