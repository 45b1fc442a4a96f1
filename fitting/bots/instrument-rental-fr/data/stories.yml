version: "3.1"

stories:
- story: violin
  steps:
  - intent: hi
  - action: utter_hi
  - intent: browse
    entities: [{instrument: "violon"}]
  - action: utter_about_violin
  - intent: how_much
  - action: utter_violin_rate
  - intent: is_it_delivered
  - action: utter_collect_in_shop
- story: piano
  steps:
  - intent: hi
  - action: utter_hi
  - intent: browse
    entities: [{instrument: "piano"}]
  - action: utter_about_piano
  - intent: how_much
  - action: utter_piano_rate
  - intent: is_it_delivered
  - action: utter_piano_movers
- story: saxophone
  steps:
  - intent: hi
  - action: utter_hi
  - intent: browse
  - action: utter_which_instrument
  - intent: choose
    entities: [{instrument: "saxophone"}]
  - action: utter_about_sax
  - intent: is_it_delivered
  - action: utter_collect_in_shop
  - intent: how_much
  - action: utter_sax_rate
- story: extend
  steps:
  - intent: hi
  - action: utter_hi
  - intent: extend_rental
  - action: utter_extend_terms
  - action: utter_type_yes
  - intent: accept
  - action: action_extend_contract
  - action: utter_extended
  - intent: thx
  - action: utter_my_pleasure
- story: buy out
  steps:
  - intent: hi
  - action: utter_hi
  - intent: buy_instrument
  - action: utter_buyout_terms
  - action: utter_type_yes
  - intent: accept
  - action: action_sell_instrument
  - action: utter_bought
  - intent: see_you
  - action: utter_see_you
- story: buy out declined
  steps:
  - intent: hi
  - action: utter_hi
  - intent: buy_instrument
  - action: utter_buyout_terms
  - action: utter_type_yes
  - intent: decline
  - action: utter_unchanged
- story: insurance
  steps:
  - intent: hi
  - action: utter_hi
  - intent: insurance
  - action: utter_insurance
- story: not now
  steps:
  - intent: hi
  - action: utter_hi
  - intent: not_now
  - action: utter_take_your_time
- story: luthier
  steps:
  - intent: hi
  - action: utter_hi
  - intent: speak_to_luthier
  - action: action_transfer_to_workshop

rules:
- rule: hours
  steps:
  - intent: opening_hours
  - action: utter_hours
