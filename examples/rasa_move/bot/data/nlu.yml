version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hi
      - hello there
      - good evening
      - hey, anyone here?
  - intent: goodbye
    examples: |
      - bye
      - see you later
      - that's all, goodbye
      - talk to you soon
  - intent: book_table
    examples: |
      - I'd like to book a table for [two](guests)
      - can I reserve a table on [Friday](day)?
      - do you have room for [six]{"entity": "guests", "value": "6"} of us [tonight](day)
      - make a dinner reservation
  - intent: cancel_booking
    examples: |
      - please cancel my reservation
      - we can't come on [Saturday](day) after all
      - I need to call off our booking
      - cancel the table for [tomorrow](day)
  - intent: opening_hours
    examples: |
      - when do you open?
      - how late is the kitchen open
      - are you open on [Sunday](day)
      - what are your hours
  - synonym: tonight
    examples: |
      - this evening
