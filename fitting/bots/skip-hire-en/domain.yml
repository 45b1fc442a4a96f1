version: "3.1"
intents: [greet, goodbye, thanks, affirm, deny, inform, stop, hold_on, ready, hire_skip, collect_skip, ask_price, ask_permit, ask_banned_items, bot_challenge]
entities: [size, postcode, date, hire_ref]
slots:
  size: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: size}]}
  postcode: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: postcode}]}
  date: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: date}]}
  hire_ref: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: hire_ref}]}
forms:
  skip_form: {required_slots: [size, postcode, date]}
  collection_form: {required_slots: [hire_ref]}
actions: [action_book_skip, action_send_lorry]
responses:
  utter_greet: [{text: "Hi, I can book a skip or have one taken away."}]
  utter_goodbye: [{text: "Cheers, bye."}]
  utter_no_problem: [{text: "No problem."}]
  utter_ask_size: [{text: "Mini, midi or builder's skip?"}]
  utter_ask_postcode: [{text: "What postcode is it going to?"}]
  utter_ask_date: [{text: "Which day should we drop it off?"}]
  utter_ask_hire_ref: [{text: "What is the reference on your delivery note?"}]
  utter_summary: [{text: "A {size} skip to {postcode} on {date}. Shall I book it and charge your account?"}]
  utter_skip_booked: [{text: "Booked. The driver rings half an hour ahead."}]
  utter_dropped: [{text: "Fine, nothing has been arranged."}]
  utter_check_collection: [{text: "Is skip {hire_ref} level and ready to be taken away?"}]
  utter_call_when_ready: [{text: "Get back to us once it is."}]
  utter_carry_on: [{text: "Would you like to finish this booking?"}]
  utter_waiting: [{text: "No rush, I will be here."}]
  utter_prices: [{text: "Mini 110, midi 170, builder's 260 pounds a week."}]
  utter_permit: [{text: "A skip on the road needs a council permit, which we arrange."}]
  utter_banned_items: [{text: "No asbestos, tyres, fridges or paint."}]
  utter_iamabot: [{text: "I am the yard's automated assistant."}]
  utter_default: [{text: "Sorry, I did not follow that."}]
