version: "3.1"
stories:
  - story: greet
    steps:
      - intent: greet
      - action: utter_greet
