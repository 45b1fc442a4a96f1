version: "3.1"
intents: [hi, bye, thank_you, confirm, decline, provide, rent_unit, give_notice, gate_code, access_hours, insurance, one_sec, back, never_mind]
entities: [area, start_date, unit_number]
slots:
  area: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: area}]}
  start_date: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: start_date}]}
  unit_number: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: unit_number}]}
  vacancy: {type: bool, mappings: [{type: custom}]}
forms:
  rental_form: {required_slots: [area, start_date]}
  notice_form: {required_slots: [unit_number]}
actions: [action_find_unit, action_create_contract, action_join_waitlist, action_end_lease, action_reset_code]
responses:
  utter_hi: [{text: "Hello from Lockwell Storage."}]
  utter_bye: [{text: "Take care."}]
  utter_pleasure: [{text: "My pleasure."}]
  utter_ask_area: [{text: "How many square feet do you need?"}]
  utter_ask_start_date: [{text: "When would you move in?"}]
  utter_ask_unit_number: [{text: "Which unit is yours?"}]
  utter_offer_contract: [{text: "We have {area} square feet from {start_date}. Shall I draw up the contract?"}]
  utter_offer_waitlist: [{text: "That size is full. Shall I put you on the waiting list?"}]
  utter_verify_notice: [{text: "End the lease of unit {unit_number} at the end of this month?"}]
  utter_notice_given: [{text: "Notice recorded. Please leave the unit swept."}]
  utter_left_it: [{text: "Understood, I have left things as they were."}]
  utter_offer_code: [{text: "Shall I text a new gate code to the number on file? The old one will stop working."}]
  utter_access_hours: [{text: "The gate opens from 6 am to 10 pm."}]
  utter_insurance: [{text: "Goods are covered up to 2,000 dollars."}]
  utter_sure: [{text: "Sure, say when."}]
  utter_default: [{text: "I am not sure what you mean."}]
