version: "3.1"
intents: [greet, bye, thanks, affirm, deny, inform, order_status, glasses_late, reorder_lenses, eye_test, faq_insurance, faq_parking, faq_repair, EXTERNAL_glasses_arrived]
entities: [branch, weekday]
slots:
  branch: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: branch}]}
  weekday: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: weekday}]}
  order_state: {type: categorical, values: [workshop, ready, lost], mappings: [{type: custom}]}
  values_current: {type: bool, mappings: [{type: custom}]}
forms:
  eye_test_form: {required_slots: [branch, weekday]}
actions: [action_track_order, action_subscribe, action_alert_branch, action_ship_glasses, action_check_values, action_order_lenses, action_book_test]
responses:
  utter_greet: [{text: "Hallo bei Optik Klarblick."}]
  utter_bye: [{text: "Bis bald."}]
  utter_welcome: [{text: "Sehr gern."}]
  utter_apology: [{text: "Das tut mir leid, ich sehe sofort nach."}]
  utter_offer_notify: [{text: "Die Brille ist noch in der Werkstatt. Soll ich mich melden, wenn sie da ist?"}]
  utter_ready: [{text: "Ihre Brille liegt zur Abholung bereit."}]
  utter_lost: [{text: "Ich finde den Auftrag nicht und gebe das an die Filiale weiter."}]
  utter_arrived: [{text: "Gute Nachricht, Ihre Brille ist eingetroffen."}]
  utter_offer_delivery: [{text: "Sollen wir sie Ihnen für 5 Euro zuschicken?"}]
  utter_confirm_lenses: [{text: "Soll ich wieder sechs Monatslinsen kostenpflichtig bestellen?"}]
  utter_offer_test: [{text: "Ihre Werte sind älter als zwei Jahre. Möchten Sie einen Sehtest?"}]
  utter_ask_branch: [{text: "In welcher Filiale?"}]
  utter_ask_weekday: [{text: "An welchem Tag?"}]
  utter_confirm_test: [{text: "Sehtest am {weekday} in der Filiale {branch}, passt das?"}]
  utter_okay: [{text: "In Ordnung."}]
  utter_insurance: [{text: "Die Kasse zahlt ab sechs Dioptrien einen Zuschuss."}]
  utter_parking: [{text: "Wir erstatten eine Stunde im Parkhaus."}]
  utter_repair: [{text: "Kleine Reparaturen erledigen wir ohne Termin."}]
  utter_default: [{text: "Wie bitte, das war mir nicht klar."}]
