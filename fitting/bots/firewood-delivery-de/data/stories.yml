version: "3.1"

stories:
- story: order step by step
  steps:
  - intent: greet
  - action: utter_greet
  - intent: order_wood
  - action: utter_ask_amount
  - intent: inform
    entities: [{amount: "3"}]
  - action: utter_order_summary
  - intent: confirm
  - action: action_place_order
  - slot_was_set: [{amount: null}]
  - action: utter_order_placed
  - action: utter_offer_stacking
  - intent: confirm
  - action: action_add_stacking
  - action: utter_stacking_added
- story: order in one go
  steps:
  - intent: order_wood
    entities: [{amount: "5"}, {wood: "Buche"}]
  - action: utter_order_summary
  - intent: confirm
  - action: action_place_order
  - slot_was_set: [{amount: null}]
  - action: utter_order_placed
  - action: utter_offer_stacking
  - intent: reject
  - action: utter_tipped_only
- story: order rejected
  steps:
  - intent: order_wood
    entities: [{amount: "2"}]
  - action: utter_order_summary
  - intent: reject
  - action: action_clear_order
  - slot_was_set: [{amount: null}]
  - action: utter_not_ordered
- story: delivery cost with postcode
  steps:
  - intent: delivery_cost
    entities: [{postcode: "83022"}]
  - action: action_delivery_cost
  - slot_was_set: [{postcode: null}]
- story: delivery cost
  steps:
  - intent: delivery_cost
  - action: utter_ask_postcode
  - intent: inform
    entities: [{postcode: "83435"}]
  - action: action_delivery_cost
  - slot_was_set: [{postcode: null}]
- story: stock
  steps:
  - intent: check_stock
  - action: action_show_stock
- story: moisture
  steps:
  - intent: ask_moisture
  - action: utter_moisture
- story: abort
  steps:
  - intent: abort
  - action: utter_aborted
- story: bye
  steps:
  - intent: bye
  - action: utter_bye

rules:
- rule: greet
  steps:
  - intent: greet
  - action: utter_greet
- rule: log length
  steps:
  - intent: ask_log_length
  - action: utter_log_length
- rule: thanks
  steps:
  - intent: thank_you
  - action: utter_no_problem
