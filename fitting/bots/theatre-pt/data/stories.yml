version: "3.1"
stories:
- story: purchase
  steps:
  - intent: greet
  - action: utter_greet
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase
  - intent: affirm
  - action: action_issue_tickets
  - action: utter_enjoy
  - intent: thanks
  - action: utter_thanks

- story: purchase and address
  steps:
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase
  - intent: affirm+ask_address
  - action: action_issue_tickets
  - action: utter_enjoy
  - action: utter_address

- story: no purchase
  steps:
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase
  - intent: deny
  - action: action_release_seats
  - action: utter_released

- story: slow buyer
  steps:
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase
  - intent: EXTERNAL_hold_expiring
  - action: utter_hold_expiring
  - action: utter_confirm_purchase
  - intent: affirm
  - action: action_issue_tickets
  - action: utter_enjoy

- story: more seats
  steps:
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase
  - intent: inform
    entities: [{seats: "3"}]
  - action: action_hold_seats
  - slot_was_set: [{available: true}]
  - action: utter_confirm_purchase

- story: sold out
  steps:
  - intent: buy_tickets
  - action: tickets_form
  - active_loop: tickets_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_hold_seats
  - slot_was_set: [{available: false}]
  - action: utter_sold_out

- story: students
  steps: [{intent: ask_discount, entities: [{audience: "estudante"}]}, {action: utter_student_discount}]

- story: seniors
  steps: [{intent: ask_discount, entities: [{audience: "senior"}]}, {action: utter_senior_discount}]

- story: children
  steps: [{intent: ask_discount, entities: [{audience: "crianca"}]}, {action: utter_child_discount}]

- story: address
  steps: [{intent: ask_address}, {action: utter_address}]

rules:
- rule: programme
  steps: [{intent: programme}, {action: action_list_shows}]

- rule: goodbye
  steps: [{intent: goodbye}, {action: utter_goodbye}]
