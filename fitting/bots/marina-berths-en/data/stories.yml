version: "3.1"

stories:
- story: hello
  steps:
  - intent: hello
  - action: utter_hello
- story: berth free
  steps:
  - intent: hello
  - action: utter_hello
  - intent: need_berth
  - action: utter_ask_length
  - intent: boat_length
    entities: [{metres: "9"}]
  - action: action_search_berths
  - slot_was_set: [{berth_free: true}]
  - action: action_quote_berth
  - intent: agree
  - action: action_reserve_berth
  - action: utter_berth_held
- story: berth too dear
  steps:
  - intent: need_berth
    entities: [{metres: "11"}]
  - action: action_search_berths
  - slot_was_set: [{berth_free: true}]
  - action: action_quote_berth
  - intent: disagree
  - action: utter_no_berth_taken
- story: full, takes a buoy
  steps:
  - intent: need_berth
  - action: utter_ask_length
  - intent: boat_length
    entities: [{metres: "15"}]
  - action: action_search_berths
  - slot_was_set: [{berth_free: false}]
  - action: utter_offer_buoy
  - intent: agree
  - action: action_reserve_buoy
  - action: utter_buoy_held
- story: full, moves on
  steps:
  - intent: need_berth
    entities: [{metres: "16"}]
  - action: action_search_berths
  - slot_was_set: [{berth_free: false}]
  - action: utter_offer_buoy
  - intent: disagree
  - action: utter_try_next_harbour
- story: pays fees
  steps:
  - intent: my_account
  - action: action_fetch_account
  - slot_was_set: [{fees_due: true}]
  - action: action_ask_pay_now
  - intent: agree
  - action: action_charge_card
  - action: utter_paid
- story: pays later
  steps:
  - intent: my_account
  - action: action_fetch_account
  - slot_was_set: [{fees_due: true}]
  - action: action_ask_pay_now
  - intent: disagree
  - action: utter_pay_at_office
- story: nothing owed
  steps:
  - intent: my_account
  - action: action_fetch_account
  - slot_was_set: [{fees_due: false}]
  - action: utter_nothing_owed
- story: fuel
  steps:
  - intent: faq_fuel
  - action: utter_fuel
- story: thanks
  steps:
  - intent: cheers
  - action: utter_anything_else
- story: dockmaster
  steps:
  - intent: get_dockmaster
  - action: action_page_dockmaster

rules:
- rule: showers
  steps:
  - intent: faq_showers
  - action: utter_showers
- rule: radio
  steps:
  - intent: faq_radio
  - action: utter_radio
- rule: bye
  steps:
  - intent: signing_off
  - action: utter_fair_winds
