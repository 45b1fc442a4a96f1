version: "3.1"

intents:
- hello
- need_berth
- boat_length
- agree
- disagree
- my_account
- faq_fuel
- cheers
- get_dockmaster
- faq_showers
- faq_radio
- signing_off

entities: [metres]

slots:
  berth_free:
    type: bool
    influence_conversation: true
    mappings: [{type: custom}]
  fees_due:
    type: bool
    influence_conversation: true
    mappings: [{type: custom}]
  metres:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: metres}]

actions:
- action_search_berths
- action_quote_berth
- action_reserve_berth
- action_reserve_buoy
- action_fetch_account
- action_ask_pay_now
- action_charge_card
- action_page_dockmaster

responses:
  utter_hello:
  - text: "Gull Creek Marina here."
  utter_ask_length:
  - text: "How long is your boat, in metres?"
  utter_berth_held:
  - text: "The berth is yours for tonight."
  utter_no_berth_taken:
  - text: "Fine, I have not reserved anything."
  utter_offer_buoy:
  - text: "The pontoons are full for that length. Would a mooring buoy do?"
  utter_buoy_held:
  - text: "Pick up any yellow buoy."
  utter_try_next_harbour:
  - text: "The town quay may have room."
  utter_nothing_owed:
  - text: "Your account is clear."
  utter_paid:
  - text: "Payment taken. The receipt is on its way."
  utter_pay_at_office:
  - text: "You can settle up at the office instead."
  utter_fuel:
  - text: "The fuel pontoon is open until six."
  utter_showers:
  - text: "The showers are behind the chandlery."
  utter_radio:
  - text: "Call us on channel 80."
  utter_anything_else:
  - text: "Any time. Is there anything else you need?"
  utter_fair_winds:
  - text: "Fair winds."
  utter_default:
  - text: "Sorry, say again."
