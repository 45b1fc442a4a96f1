version: "3.1"

intents:
- hey
- not_draining
- yep
- nope
- farewell
- no_power
- salt_question
- thank
- warranty_question
- wont_pay
- live_agent
- find_serial

actions:
- action_book_pump_repair
- action_book_electrical_repair
- action_open_live_chat

responses:
  utter_intro:
  - text: "Hi, I am the Suds appliance helper."
  utter_check_filter:
  - text: "Rinse the filter in the base, run a drain cycle, and tell me whether the water has gone."
  utter_check_hose:
  - text: "Straighten the hose at the back and let me know if it drains now."
  utter_check_socket:
  - text: "Does a lamp work in the same socket?"
  utter_see_electrician:
  - text: "The fault is in your wiring, so you need an electrician."
  utter_glad_fixed:
  - text: "Great, that was all it needed."
  utter_offer_engineer:
  - text: "An engineer's visit costs 65 pounds. Say yes and I will book one."
  utter_engineer_booked:
  - text: "Booked. You will get a text with the time."
  utter_no_engineer:
  - text: "OK, no visit booked."
  utter_ask_rating:
  - text: "You're welcome. Was this chat useful?"
  utter_rating_good:
  - text: "Good to hear."
  utter_rating_bad:
  - text: "Sorry about that. We will try to do better."
  utter_salt:
  - text: "Top up the salt about once a month."
  utter_warranty:
  - text: "Parts are covered for two years."
  utter_serial:
  - text: "The serial number is on the edge of the door."
  utter_understood:
  - text: "Understood, I will leave it there."
  utter_farewell:
  - text: "Bye for now."
  utter_default:
  - text: "I'm not sure what you mean."
