"""A small project whose classes are far apart, so that any fair model tells them apart."""

BANK = {
    "card_lost": [
        "I lost my card",
        "my debit card is missing",
        "I can't find my credit card anywhere",
        "someone stole my bank card",
        "I left my card somewhere and it's gone",
    ],
    "balance": [
        "what is my balance",
        "how much money do I have",
        "show my account balance",
        "how much is left in my account",
        "check the balance of my savings",
    ],
    "opening_hours": [
        "when do you open",
        "what time does the branch close",
        "are you open on Sunday",
        "what are your opening hours",
        "is the branch open late today",
    ],
    "reset_password": [
        "I forgot my password",
        "reset my password please",
        "I can't log in to the app",
        "how do I change my password",
        "my login password doesn't work",
    ],
}

PARAPHRASES = {
    "I think I have lost my debit card": "card_lost",
    "tell me my account balance please": "balance",
    "what time does the branch open": "opening_hours",
    "I have forgotten my password": "reset_password",
}

# Traffic of which half is near the classes, and none of them.
NEAR_MISSES = [
    "I lost my job",
    "what is the balance of trade",
    "when does the cinema open",
    "reset my router",
]
TRAFFIC = [
    {"text": f"{opening}{text}{ending}", "label": label}
    for text, label in (PARAPHRASES | dict.fromkeys(NEAR_MISSES)).items()
    for opening in ("", "hi, ", "ok ", "sorry, ")
    for ending in ("", "?", " today", " again")
]
