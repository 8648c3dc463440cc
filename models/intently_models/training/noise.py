"""Generated text: the slips of real typing, and junk that belongs to no class."""

import re
import string
from collections.abc import Sequence
from random import Random

KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
OPENERS, CLOSERS = ("hi", "ok so", "sir", "hello,", "um", ""), ("pls", "thanks", "asap", "??", "")
EMOJI = range(0x1F300, 0x1F650)
OTHER_SCRIPTS = (range(0x4E00, 0x5A00), range(0x430, 0x450), range(0x627, 0x64B), range(0x3041, 0x3094))
SMALL_WORDS = re.compile(
    r"a|an|the|i|i'm|i'd|me|my|you|it|this|that|am|is|are|was|be|do|does|have|has|can|could|would"
    r"|like|want|need|please|how|what's|to|of|for|on|in",
    re.IGNORECASE,
)


def drop_words(text: str, share: float, random: Random) -> str:
    return " ".join(word for word in text.split() if random.random() >= share) or text


def clip(text: str, random: Random) -> str:
    """Without most of its small words."""
    kept = [word for word in text.split() if not SMALL_WORDS.fullmatch(word) or random.random() < 0.25]
    return " ".join(kept) or text


def mistype(text: str, random: Random) -> str:
    """One letter lost, swapped or wrong, or one word lost."""
    words = text.split()
    place = random.randrange(len(words))
    word = words[place]
    if len(words) > 4 and random.random() < 0.5:
        del words[place]
    elif len(word) > 3:
        cut = random.randrange(1, len(word) - 1)
        slips = [word[cut + 1], word[cut + 1] + word[cut], random.choice("aeioutnsr") + word[cut + 1]]
        words[place] = word[:cut] + random.choice(slips) + word[cut + 2 :]
    return " ".join(words)


def roughen(text: str, random: Random) -> str:
    """As a live query might have it: clipped, mistyped, or with words around it that add nothing."""
    text = clip(text, random) if random.random() < 0.5 else text
    text = mistype(text, random) if random.random() < 0.7 else text
    if random.random() < 0.4:
        text = f"{random.choice(OPENERS)} {text} {random.choice(CLOSERS)}".strip()
    return text.lower().rstrip(".?!") or text


def junk(vocabulary: Sequence[str], random: Random) -> str:
    def some(characters: Sequence[str], least: int, most: int) -> str:
        return "".join(random.choices(characters, k=random.randint(least, most)))

    def words(count: int, source: Sequence[str], least: int, most: int) -> str:
        return " ".join(some(source, least, most) for _ in range(random.randint(1, count)))

    syllables = [consonant + vowel for consonant in "bcdlmnprstv" for vowel in "aeiou"] + ["um", "or", "it"]
    makers = [
        lambda: words(2, string.ascii_lowercase, 4, 12),
        lambda: words(2, random.choice(KEYBOARD_ROWS), 3, 10),
        lambda: random.choice(string.ascii_lowercase) * random.choice([1, 1, 1, 2, 5]),
        lambda: some(string.digits, 1, 12),
        lambda: some(random.choice(["?", ".", "!?", string.punctuation]), 1, 5),
        lambda: some([chr(code) for code in EMOJI], 1, 3),
        lambda: words(3, [chr(code) for code in random.choice(OTHER_SCRIPTS)], 2, 6),
        lambda: words(9, syllables, 1, 4),
        lambda: some("aehu", 1, 2) + some("hmr", 1, 3),  # a hesitation
        lambda: random.choice(vocabulary),
        lambda: random.choice(vocabulary),
        lambda: words(6, vocabulary, 1, 1),
    ]
    return random.choice(makers)()
