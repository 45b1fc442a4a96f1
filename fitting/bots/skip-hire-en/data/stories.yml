version: "3.1"
stories:
- story: hello
  steps: [{intent: greet}, {action: utter_greet}]

- story: hire a skip
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_summary
  - intent: affirm
  - action: action_book_skip
  - action: utter_skip_booked
  - intent: thanks
  - action: utter_no_problem

- story: hire, backs out
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_summary
  - intent: deny
  - action: utter_dropped

- story: hire, other date
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_summary
  - intent: inform
    entities: [{date: "friday"}]
  - action: utter_summary
  - intent: affirm
  - action: action_book_skip
  - action: utter_skip_booked

- story: price while hiring
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - intent: ask_price
  - action: utter_prices
  - action: skip_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_summary

- story: stop but continue
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - intent: stop
  - action: utter_carry_on
  - intent: affirm
  - action: skip_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_summary

- story: really stop
  steps:
  - intent: hire_skip
  - action: skip_form
  - active_loop: skip_form
  - intent: stop
  - action: utter_carry_on
  - intent: deny
  - action: action_deactivate_loop
  - active_loop: null
  - action: utter_dropped

- story: collection
  steps:
  - intent: collect_skip
  - action: collection_form
  - active_loop: collection_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_check_collection
  - intent: affirm
  - action: action_send_lorry

- story: collection, still filling
  steps:
  - intent: collect_skip
  - action: collection_form
  - active_loop: collection_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_check_collection
  - intent: deny
  - action: utter_call_when_ready

- story: looks for the note
  steps:
  - intent: collect_skip
  - action: collection_form
  - active_loop: collection_form
  - intent: hold_on
  - action: utter_waiting
  - intent: ready
  - action: collection_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_check_collection

- story: prices
  steps: [{intent: ask_price}, {action: utter_prices}]

- story: permit
  steps: [{intent: ask_permit}, {action: utter_permit}]

- story: bye
  steps: [{intent: goodbye}, {action: utter_goodbye}]

rules:
- rule: banned items
  steps: [{intent: ask_banned_items}, {action: utter_banned_items}]

- rule: bot
  steps: [{intent: bot_challenge}, {action: utter_iamabot}]
