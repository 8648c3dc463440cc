"""What the tagger says of each token. Each is a probability, in the column of its number."""

RELEVANT = 0  # it is part of a request or a refusal, and not of a greeting, small talk or a footer
DECLINES = 1  # it is part of a refusal
EXCESS = 2  # it is part of a complaint such as "too cold", which asks for the opposite of what it names
STARTS = 3  # it opens a request of its own, after another
N_TAG = 4
