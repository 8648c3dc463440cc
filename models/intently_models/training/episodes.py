"""Episodes: a support set of a few classes, and queries to match against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from intently_models.matchers.base import Matcher, Queries, Support
from intently_models.network.transformer import States
from intently_models.packing import lay_out
from intently_models.training.domains import Domain, Intent, pick_domain, sample

TWIN_SHARE = 0.3  # of the episodes, which have a class of negations beside the class that they decline
ABSENT = -1  # the target of a query whose class is not in the episode


@dataclass(frozen=True)
class Episode:
    support: list[Intent]
    queries: list[str]
    targets: list[int]
    opposed: Sequence[int] = ()  # for each query, the class that it says the opposite of, or ABSENT

    @property
    def support_texts(self) -> list[str]:
        return [text for intent in self.support for text in intent.texts]

    @property
    def texts(self) -> list[str]:
        return [*self.queries, *self.support_texts]


def random_episode(
    intents: Sequence[Intent], n_way: int, n_shot: int, n_query: int, random: Random
) -> Episode:
    """The papers' N-way K-shot episode, with `n_query` queries for each class and no names."""
    support, queries, targets = [], [], []
    for target, intent in enumerate(sample(intents, n_way, random)):
        texts = sample(intent.examples, n_shot + n_query, random)
        shots = min(n_shot, len(texts) - 1)
        support.append(Intent("", texts[:shots]))
        queries += texts[shots:]
        targets += [target] * (len(texts) - shots)
    return Episode(support, queries, targets)


class ShortlistEpisodes:
    """Episodes as serving meets them: neighbouring classes, uneven K, and some queries of none."""

    def __init__(self, domains: Sequence[Domain], means: Mapping[Intent, Tensor], most_shots: int) -> None:
        self._domains = domains
        self._most_shots = most_shots
        self._neighbours: dict[Domain, list[list[int]]] = {}
        for domain in domains:
            centres = normalize(torch.stack([means[intent] for intent in domain.intents]), dim=-1)
            self._neighbours[domain] = (centres @ centres.T).topk(min(24, len(centres))).indices.tolist()

    def draw(self, n_query: int, random: Random) -> Episode:
        domain = pick_domain(self._domains, random)
        near = [domain.intents[index] for index in random.choice(self._neighbours[domain])]
        n_way = min(random.choice([2, 4, 10, 10, 10, 10]), max(2, len(near) - 1))
        ranks = {intent: rank * random.uniform(0.4, 1) for rank, intent in enumerate(near)}
        near.sort(key=ranks.__getitem__)
        named = random.random() < 0.8
        usual_shots = random.choice([1, 2, *[self._most_shots] * 4])
        support, pool = [], []
        for target, intent in enumerate(near[:n_way]):
            shots = usual_shots if random.random() < 0.8 else random.randint(1, self._most_shots)
            texts = sample(intent.examples, shots + n_query, random)
            shots = min(shots, len(texts) - 1)
            support.append(
                Intent(intent.name, texts[:shots], intent.description) if named else Intent("", texts[:shots])
            )
            pool += [(text, target, ABSENT) for text in texts[shots:]]
        others = [random.choice(intent.examples) for intent in near[n_way:]]
        absent = sample([*others, *sample(domain.out_of_scope, 4, random)], n_query // 5, random)
        negations = [
            (text, ABSENT, place) for place, one in enumerate(near[:n_way]) for text in one.negations
        ]
        rows = [(text, ABSENT, ABSENT) for text in absent]
        place = random.randrange(len(support))
        if len(near[place].negations) > 1 and random.random() < TWIN_SHARE:
            query, *examples = sample(near[place].negations, len(near[place].negations), random)
            asking = [(text, place, len(support)) for text, target, _ in pool if target == place]
            rows += [(query, len(support), place), *asking[:1]]
            pool = [row for row in pool if row[1] != place]
            negations = [row for row in negations if row[2] != place]
            support.append(Intent("", examples))
        rows += sample(negations, n_query // 5, random)
        rows += sample(pool, max(1, n_query - len(rows)), random)
        queries, targets, opposed = map(list, zip(*rows, strict=True))
        return Episode(support, queries, targets, opposed)


def matcher_inputs(
    matcher: Matcher, episode: Episode, states: States, knowledge: Tensor | None = None
) -> tuple[Queries, Support]:
    """`states` are those of `episode.texts`."""
    n_query, device = len(episode.queries), states.mean.device
    lengths = [len(text) for text in states.tokens]
    tokens = matcher.represent_tokens(torch.cat(states.tokens))
    sentences = matcher.represent_sentences(states.cls, states.mean)
    query_tokens, support_tokens = tokens.split([sum(lengths[:n_query]), sum(lengths[n_query:])])
    queries = Queries(
        tokens=pad_sequence(list(query_tokens.split(lengths[:n_query])), batch_first=True),
        mask=(torch.arange(max(lengths[:n_query])) < torch.tensor(lengths[:n_query])[:, None]).to(device),
        sentences=sentences[:n_query],
        cosines=states.vectors[:n_query] @ states.vectors[n_query:].T,
    )
    flags = [place >= len(one.examples) for one in episode.support for place in range(len(one.texts))]
    layout = lay_out(lengths[n_query:], [len(intent.texts) for intent in episode.support])
    support = Support(
        support_tokens,
        sentences[n_query:],
        torch.tensor(flags, dtype=torch.float32, device=device),
        (torch.zeros(matcher.knowledge_width) if knowledge is None else knowledge).to(device),
        *(torch.from_numpy(table).to(device) for table in layout),
    )
    return queries, support
