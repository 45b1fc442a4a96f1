version: "3.1"
stories:
- story: skip a month
  steps:
  - intent: hello
  - action: utter_hello
  - intent: skip_box
  - action: signin_form
  - active_loop: signin_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_sign_in
  - slot_was_set: [{signed_in: true}]
  - action: utter_confirm_skip
  - intent: affirm
  - action: action_skip_box
  - intent: thanks+goodbye
  - action: utter_thanks
  - action: utter_goodbye

- story: keep the month
  steps:
  - intent: hello
  - action: utter_hello
  - intent: skip_box
  - action: signin_form
  - active_loop: signin_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_sign_in
  - slot_was_set: [{signed_in: true}]
  - action: utter_confirm_skip
  - intent: deny+shipping
  - action: utter_unchanged
  - action: utter_shipping

- story: bad code
  steps:
  - intent: hello
  - action: utter_hello
  - intent: skip_box
  - action: signin_form
  - active_loop: signin_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_sign_in
  - slot_was_set: [{signed_in: false}]
  - action: utter_signin_failed

- story: gift
  steps:
  - intent: hello
  - action: utter_hello
  - intent: gift_box
  - action: signin_form
  - active_loop: signin_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_sign_in
  - slot_was_set: [{signed_in: true}]
  - action: gift_form
  - active_loop: gift_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_gift
  - intent: affirm
  - action: action_order_gift
  - intent: sign_out
  - action: action_sign_out
  - slot_was_set: [{signed_in: false}]
  - action: utter_signed_out

- story: gift then skip
  steps:
  - intent: hello
  - action: utter_hello
  - intent: gift_box
  - action: signin_form
  - active_loop: signin_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: action_sign_in
  - slot_was_set: [{signed_in: true}]
  - action: gift_form
  - active_loop: gift_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_gift
  - intent: affirm+shipping
  - action: action_order_gift
  - action: utter_shipping
  - intent: skip_box
  - action: utter_confirm_skip
  - intent: affirm
  - action: action_skip_box

- story: member drops a gift
  steps:
  - slot_was_set: [{signed_in: true}]
  - intent: hello
  - action: utter_hello
  - intent: gift_box
  - action: gift_form
  - active_loop: gift_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_gift
  - intent: deny
  - action: utter_unchanged

- story: fish
  steps:
  - intent: hello
  - action: utter_hello
  - intent: pairing
    entities: [{dish: "poisson"}]
  - action: utter_pairing_fish
  - intent: thanks
  - action: utter_thanks

- story: cheese
  steps:
  - intent: hello
  - action: utter_hello
  - intent: pairing
    entities: [{dish: "fromage"}]
  - action: utter_pairing_cheese

- story: game
  steps:
  - intent: hello
  - action: utter_hello
  - intent: pairing
    entities: [{dish: "gibier"}]
  - action: utter_pairing_game
  - intent: goodbye
  - action: utter_goodbye

rules:
- rule: shipping
  steps: [{intent: shipping}, {action: utter_shipping}]
