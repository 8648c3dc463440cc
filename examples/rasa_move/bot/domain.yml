version: "3.1"
intents: [greet, goodbye, book_table, cancel_booking, opening_hours]
entities: [guests, day]
responses:
  utter_greet:
    - text: Hello! Shall I book you a table?
