"""Projects for the head to learn from, made of the written bots as their owners might set them up."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from intently_models.training.bots import WrittenBot
from intently_models.training.domains import Domain, Intent, sample
from intently_models.training.made_up_projects import MadeUpProject
from intently_models.training.messages.pieces import Pieces, is_follow_up
from intently_models.training.simulation import ExportedModel

HELD_OUT_SHARE = 0.75  # of the projects
OWNERS_SHARE = 0.35  # of the projects, whose examples their owner wrote
OWNERS_SHOTS, USERS_SHOTS = (0, 0, 1, 2, 3, 3, 4, 4, 5), (1, 3, 5, 5, 5, 8, 10, 14)
OTHER_BOTS = (0, 0, 0, 0, 0, 1, 4, 10)  # whose classes a project has too
OUT_OF_SCOPE_SHARE = 0.15  # of the projects, which store such examples


class WrittenProjects:
    def __init__(
        self, model: ExportedModel, seen: Sequence[WrittenBot], held_out: Sequence[WrittenBot]
    ) -> None:
        self._model, self._seen, self._held_out = model, seen, held_out

    def draw(self, random: Random) -> MadeUpProject:
        bots = self._held_out if random.random() < HELD_OUT_SHARE else self._seen
        bot, *others = sample(bots, 1 + random.choice(OTHER_BOTS), random)
        intents = sample(bot.domain.intents, len(bot.domain.intents), random)
        count = max(2, round(len(intents) * random.choice([0.3, 0.7, 0.8, 0.9, 1])))
        own, left_out = intents[:count], intents[count:]
        guests = self._model.unlike([intent for other in others for intent in other.domain.intents], intents)

        # An owner's examples are tidier than the queries, unless they are past queries.
        owners_examples = {key: texts for one in (bot, *others) for key, texts in one.owners_examples.items()}
        is_by_owner = random.random() < OWNERS_SHARE
        shots = random.choice(OWNERS_SHOTS if is_by_owner else USERS_SHOTS)
        is_described, stored, held = random.random() < (0.25 if shots else 0.7), [], {}
        for intent in own + guests:
            texts = owners_examples[intent] if is_by_owner else intent.examples
            examples = sample(texts, min(shots, len(intent.examples) - 3), random)
            stored.append(Intent(intent.name, examples, intent.description if is_described else None))
            held[intent] = replace(
                intent, examples=[text for text in intent.examples if text not in examples]
            )

        near = sample(bot.domain.out_of_scope, len(bot.domain.out_of_scope), random)
        kept = len(near) // 2 * (random.random() < OUT_OF_SCOPE_SHARE)
        strangers = self._model.unlike(random.choice(bots).domain.intents, own + guests)
        conversations = [turns[:stop] for turns in bot.conversations for stop in range(2, len(turns) + 1)]
        written = {
            "decline": [[pieces] for pieces in bot.declines],
            "mention": [[pieces] for pieces in bot.mentions],
            "automatic": [[pieces] for pieces in bot.automatic],
            "message": [[pieces] for pieces in bot.messages],
            "follow-up": [turns for turns in conversations if is_follow_up(turns[-1])],
            "new turn": [turns for turns in conversations if not is_follow_up(turns[-1])],
            "thread": [turns for turns in bot.conversations if len(turns) == 2],
        }

        def of_held(pieces: Pieces) -> Pieces:
            return [piece._replace(intent=piece.intent and held.get(piece.intent)) for piece in pieces]

        return MadeUpProject(
            Domain(bot.domain.name, stored, near[:kept]),
            list(held.values()),
            asked=list(range(len(own))),
            requests=list(range(len(own) * any(written.values()))),
            siblings=[*left_out, *[Intent("", near[kept:])] * max(1, len(left_out))],
            foreign=[Intent("", bot.far), *strangers],
            roles={},
            written={kind: [list(map(of_held, turns)) for turns in own] for kind, own in written.items()},
        )
