"""Unlabelled messages of three plain intents."""

PIZZAS = [
    "I want to order a pizza",
    "order me a large pizza",
    "can I order a cheese pizza",
    "one pepperoni pizza to order please",
    "I'd like to order two pizzas",
    "pizza order for delivery",
    "order a vegetarian pizza for tonight",
    "get me a pizza",
]
TAXIS = [
    "book me a taxi",
    "I need a taxi to the airport",
    "can you book a taxi for noon",
    "call a taxi please",
    "book a cab to the station",
    "get me a taxi home",
    "taxi booking for two people",
]
WEATHER = [
    "what is the weather like",
    "weather forecast for tomorrow",
    "how is the weather in Oslo",
    "what will the weather be on Friday",
    "tell me today's weather",
    "is the weather nice outside",
]
PILE = [*PIZZAS, *TAXIS, *WEATHER]
