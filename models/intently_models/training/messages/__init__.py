"""Made-up messages: requests amid padding, refusals, and several requests in one text.

A language model wrote the templates. The requests come from the training files and from the grammar of bots.
"""
