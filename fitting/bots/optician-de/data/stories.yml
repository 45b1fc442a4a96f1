version: "3.1"
stories:
- story: greeting
  steps: [{intent: greet}, {action: utter_greet}]

- story: in the workshop
  steps:
  - intent: order_status
  - action: action_track_order
  - slot_was_set: [{order_state: workshop}]
  - action: utter_offer_notify
  - intent: affirm
  - action: action_subscribe

- story: no notification
  steps:
  - intent: order_status
  - action: action_track_order
  - slot_was_set: [{order_state: workshop}]
  - action: utter_offer_notify
  - intent: deny
  - action: utter_okay

- story: ready
  steps:
  - intent: order_status
  - action: action_track_order
  - slot_was_set: [{order_state: ready}]
  - action: utter_ready
  - intent: thanks
  - action: utter_welcome

- story: lost
  steps:
  - intent: order_status
  - action: action_track_order
  - slot_was_set: [{order_state: lost}]
  - action: utter_lost
  - action: action_alert_branch

- story: delivery
  steps:
  - intent: EXTERNAL_glasses_arrived
  - action: utter_arrived
  - action: utter_offer_delivery
  - intent: affirm
  - action: action_ship_glasses

- story: picks up
  steps:
  - intent: EXTERNAL_glasses_arrived
  - action: utter_arrived
  - action: utter_offer_delivery
  - intent: deny
  - action: utter_okay

- story: lenses
  steps:
  - intent: reorder_lenses
  - action: action_check_values
  - slot_was_set: [{values_current: true}]
  - action: utter_confirm_lenses
  - intent: affirm
  - action: action_order_lenses

- story: lenses need a test
  steps:
  - intent: reorder_lenses
  - action: action_check_values
  - slot_was_set: [{values_current: false}]
  - action: utter_offer_test
  - intent: affirm
  - action: eye_test_form
  - active_loop: eye_test_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_test
  - intent: affirm
  - action: action_book_test

- story: eye test
  steps:
  - intent: eye_test
  - action: eye_test_form
  - active_loop: eye_test_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_test
  - intent: affirm
  - action: action_book_test

- story: eye test declined
  steps:
  - intent: eye_test
  - action: eye_test_form
  - active_loop: eye_test_form
  - slot_was_set: [{requested_slot: null}]
  - active_loop: null
  - action: utter_confirm_test
  - intent: deny
  - action: utter_okay

- story: insurance
  steps: [{intent: faq_insurance}, {action: utter_insurance}]

rules:
- rule: complaint about a delay
  steps: [{intent: glasses_late}, {action: utter_apology}, {action: action_track_order}]
  wait_for_user_input: false

- rule: lenses start with a check
  steps: [{intent: reorder_lenses}, {action: action_check_values}]
  wait_for_user_input: false

- rule: parking
  steps: [{intent: faq_parking}, {action: utter_parking}]

- rule: repair
  steps: [{intent: faq_repair}, {action: utter_repair}]

- rule: bye
  steps: [{intent: bye}, {action: utter_bye}]
