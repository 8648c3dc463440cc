"""What the tagger says of each token. Each is a probability, in the column of its number."""

RELEVANT = 0  # it is part of a request or a negation, and not of a greeting, small talk or a footer
NEGATED = 1  # it is part of a request that is declined, withdrawn or corrected
EXCESS = 2  # it is part of a complaint such as "too cold", which asks for the opposite of what it names
STARTS = 3  # it opens a request of its own, after another
ARGUMENT = 4  # it is part of a text that the request carries, such as a message to send
HYPOTHETICAL = 5  # it is part of a question, a remark or a notice about an action, which does not ask for it
FOLLOW_UP = 6  # it is part of a turn that makes sense only after an earlier one
N_TAG = 7

# The HYPOTHETICAL of a question or a report that does ask for something. So only a command has 0.
NO_COMMAND = 0.4
PLAIN_REQUEST = (1.0, *[0.0] * (N_TAG - 1))
