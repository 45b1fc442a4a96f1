version: "3.1"

rules:
- rule: greet
  steps:
  - intent: greet
  - action: utter_greet
- rule: repeat the order
  steps:
  - intent: order
  - action: utter_confirm_order
- rule: the order is right
  steps:
  - intent: affirm
  - action: utter_thanks
- rule: the order is wrong
  steps:
  - intent: deny
  - action: utter_ask_again
