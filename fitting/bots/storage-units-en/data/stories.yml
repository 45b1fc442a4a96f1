version: "3.1"
stories:
- story: hi
  steps: [{intent: hi}, {action: utter_hi}]

- story: rent
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - active_loop: null
  - action: action_find_unit
  - slot_was_set: [{vacancy: true}]
  - action: utter_offer_contract
  - intent: confirm
  - action: action_create_contract

- story: rent declined
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - active_loop: null
  - action: action_find_unit
  - slot_was_set: [{vacancy: true}]
  - action: utter_offer_contract
  - intent: decline
  - action: utter_left_it

- story: rent another size
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - active_loop: null
  - action: action_find_unit
  - slot_was_set: [{vacancy: false}]
  - action: utter_offer_waitlist
  - intent: provide
    entities: [{area: "75"}]
  - action: action_find_unit
  - slot_was_set: [{vacancy: true}]
  - action: utter_offer_contract

- story: waiting list
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - active_loop: null
  - action: action_find_unit
  - slot_was_set: [{vacancy: false}]
  - action: utter_offer_waitlist
  - intent: confirm
  - action: action_join_waitlist

- story: notice
  steps:
  - intent: give_notice
  - action: notice_form
  - active_loop: notice_form
  - active_loop: null
  - action: utter_verify_notice
  - intent: confirm
  - action: action_end_lease
  - action: utter_notice_given

- story: notice withdrawn
  steps:
  - intent: give_notice
  - action: notice_form
  - active_loop: notice_form
  - active_loop: null
  - action: utter_verify_notice
  - intent: decline
  - action: utter_left_it

- story: gate code
  steps:
  - intent: gate_code
  - action: utter_offer_code
  - intent: confirm
  - action: action_reset_code

- story: keeps the code
  steps:
  - intent: gate_code
  - action: utter_offer_code
  - intent: decline
  - action: utter_left_it

- story: gate code while giving notice
  steps:
  - intent: give_notice
  - action: notice_form
  - active_loop: notice_form
  - intent: gate_code
  - action: utter_offer_code
  - intent: confirm
  - action: action_reset_code
  - action: notice_form
  - active_loop: null
  - action: utter_verify_notice

- story: measuring up
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - intent: one_sec
  - action: utter_sure
  - intent: back
  - action: rental_form
  - active_loop: null
  - action: action_find_unit
  - slot_was_set: [{vacancy: true}]
  - action: utter_offer_contract

- story: never mind
  steps:
  - intent: rent_unit
  - action: rental_form
  - active_loop: rental_form
  - intent: never_mind
  - action: action_deactivate_loop
  - active_loop: null
  - action: utter_left_it

- story: insurance
  steps: [{intent: insurance}, {action: utter_insurance}]

- story: bye
  steps: [{intent: bye}, {action: utter_bye}]

rules:
- rule: hours
  steps: [{intent: access_hours}, {action: utter_access_hours}]

- rule: thanks
  steps: [{intent: thank_you}, {action: utter_pleasure}]
