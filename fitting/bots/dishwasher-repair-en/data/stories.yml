version: "3.1"

stories:
- story: filter blocked
  steps:
  - intent: hey
  - action: utter_intro
  - intent: not_draining
  - action: utter_check_filter
  - intent: yep
  - action: utter_glad_fixed
- story: hose kinked
  steps:
  - intent: hey
  - action: utter_intro
  - intent: not_draining
  - action: utter_check_filter
  - intent: nope
  - action: utter_check_hose
  - intent: yep
  - action: utter_glad_fixed
  - intent: farewell
  - action: utter_farewell
- story: pump broken
  steps:
  - intent: hey
  - action: utter_intro
  - intent: not_draining
  - action: utter_check_filter
  - intent: nope
  - action: utter_check_hose
  - intent: nope
  - action: utter_offer_engineer
  - intent: yep
  - action: action_book_pump_repair
  - action: utter_engineer_booked
- story: dead socket
  steps:
  - intent: hey
  - action: utter_intro
  - intent: no_power
  - action: utter_check_socket
  - intent: nope
  - action: utter_see_electrician
- story: dead machine
  steps:
  - intent: hey
  - action: utter_intro
  - intent: no_power
  - action: utter_check_socket
  - intent: yep
  - action: utter_offer_engineer
  - intent: yep
  - action: action_book_electrical_repair
  - action: utter_engineer_booked
- story: dead machine, no visit
  steps:
  - intent: hey
  - action: utter_intro
  - intent: no_power
  - action: utter_check_socket
  - intent: yep
  - action: utter_offer_engineer
  - intent: nope
  - action: utter_no_engineer
- story: salt, happy
  steps:
  - intent: hey
  - action: utter_intro
  - intent: salt_question
  - action: utter_salt
  - intent: thank
  - action: utter_ask_rating
  - intent: yep
  - action: utter_rating_good
- story: warranty, unhappy
  steps:
  - intent: hey
  - action: utter_intro
  - intent: warranty_question
  - action: utter_warranty
  - intent: thank
  - action: utter_ask_rating
  - intent: nope
  - action: utter_rating_bad
- story: not paying
  steps:
  - intent: hey
  - action: utter_intro
  - intent: wont_pay
  - action: utter_understood
- story: agent
  steps:
  - intent: hey
  - action: utter_intro
  - intent: live_agent
  - action: action_open_live_chat

rules:
- rule: serial number
  steps:
  - intent: find_serial
  - action: utter_serial
