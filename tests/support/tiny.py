"""A tiny random encoder and a small task, so that tests of the learning need no download."""

import string
from random import Random

FILLERS = ["please", "i", "need", "the", "my", "now", "can", "you", "help", "with"]
TOPICS = {
    "parcel": ["parcel", "package", "delivery"],
    "card": ["card", "pin", "debit"],
    "weather": ["rain", "sunny", "forecast"],
    "music": ["song", "album", "playlist"],
    "food": ["pizza", "burger", "salad"],
    "flight": ["flight", "airport", "boarding"],
    "alarm": ["alarm", "wake", "timer"],
    "doctor": ["doctor", "fever", "clinic"],
}


def tiny_encoder(folder, layers=1):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    words = [*FILLERS, *(word for topic in TOPICS.values() for word in topic)]
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *letters,
        *(f"##{one}" for one in letters),
        *words,
    ]
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=128,
    )
    torch.manual_seed(0)
    BertModel(config, add_pooling_layer=False).save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder


def tiny_task(examples=12, seed=0):
    """Each class's texts: two of its own words among fillers that all classes share."""
    random = Random(seed)

    def sentence(own):
        words = random.sample(own, 2) + random.sample(FILLERS, random.randint(1, 4))
        return " ".join(random.sample(words, len(words)))

    return {name: list(dict.fromkeys(sentence(own) for _ in range(examples))) for name, own in TOPICS.items()}


def tiny_domain(examples=12, seed=0):
    from intently_models.training.domains import Domain, Intent

    return Domain("tiny", [Intent(name, texts) for name, texts in tiny_task(examples, seed).items()])


def tiny_recipe(encoder, **changes):
    from intently_models.training.recipe import Recipe

    fields = {
        "encoder": str(encoder),
        "matcher_options": {"width": 8, "key_width": 16, "similarity_features": True},
        "encoder_tuning": {"steps": 10, "rounds": 2, "rate": 3e-3, "keep": 1},
        "matcher_training": {"steps": 60, "rate": 1e-2},
        "trials": 200,
    }
    return Recipe.model_validate(fields | changes)
