"""What the head reads, by name and in order. `pairs.py` and `engine/evidence.py` compute them."""

LONG_TEXT = 90  # tokens. A longer text counts as this long, since the head has learnt from few that are

_TAGS = ("relevant", "negated", "excess", "starts", "argument", "hypothetical", "follow-up")
CLASS_TAGS = tuple(f"class is {tag}" for tag in _TAGS)

# Of one reading and one class.
PAIR_FEATURES = (
    *("score", "scope score", "scope score by gap", "margin", "share"),
    *("score of the whole", "leads in the whole", "best score elsewhere"),
    *("nearest", "nearest by second vector", "nearest by terms", "nearest over typical", "mean cosine"),
    *("distance ratio", "distance ratio of the whole"),
    *("name cosine", "matched", "matcher", "opposed", "nearest is negated", "length over the class's"),
    *("examples", "no examples", "cohesion", "class has hypothetical", "unlike commands"),
    *CLASS_TAGS,
)
PROJECT_FEATURES = (
    *("spelling_weight", "second_weight", "name_weight", "scale", "tested", "accuracy"),
    *("typical score", "typical explained", "typical nearest", "typical rival"),
    *("typical length", "typical relevance", "absent explained", "absent score"),
)
READING_FEATURES = (
    *("whole", "request", "clause", "turn"),
    *("subject", "header", "quote", "forward", "signature", "code", "turns back"),
    *("cosine with the last turn", "second cosine with the last turn", "last clause"),
    *("letters", "one word", "explained", "explained over absent", "tokens", "known share"),
    *("best later merit", "best other merit"),
    *(f"{tag} in context" for tag in _TAGS),
    *(f"{tag} alone" for tag in _TAGS),
    # Of the message, and so the same for each of its readings.
    *("readings", "conversation", "own share", "message tokens", "classes", "most starts"),
    *("own request", "own follow-up", "gap squared"),
    *(f"message is {tag}" for tag in _TAGS),
    *PROJECT_FEATURES,
)
FEATURES = (*PAIR_FEATURES, *READING_FEATURES)
# These carry over best to other projects, so they alone say whether a plain query is out of scope. Their odds
# add up: that it is another request of the project's field, and that it is of another field, or junk.
WAYS_OUT_OF_SCOPE = (
    ("scope score", "scope score by gap", "gap squared", "no examples", "length over the class's"),
    ("scope score", "letters", "one word", "known share", "distance ratio"),
)
DIRECT_FEATURES = tuple(dict.fromkeys(name for way in WAYS_OUT_OF_SCOPE for name in way))
# A reading is not plain as far as it has one of the first, or lacks one of the second.
UNUSUAL = ("unlike commands", "negated alone", "excess alone", "argument alone", "follow-up alone")
USUAL = ("own share", "relevant in context")
