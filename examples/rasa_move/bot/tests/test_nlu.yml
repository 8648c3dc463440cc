version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
  - intent: goodbye
    examples: |
      - bye for now
  - intent: book_table
    examples: |
      - reserve a table for [four](guests) please
  - intent: cancel_booking
    examples: |
      - I have to cancel our booking
  - intent: opening_hours
    examples: |
      - what time do you close on [Monday](day)
