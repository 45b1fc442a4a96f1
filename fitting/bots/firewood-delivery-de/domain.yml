version: "3.1"

intents:
- greet
- order_wood
- inform
- confirm
- reject
- delivery_cost
- check_stock
- ask_moisture
- abort
- bye
- ask_log_length
- thank_you

entities: [amount, wood, postcode]

slots:
  amount:
    type: text
    influence_conversation: true
    mappings: [{type: from_entity, entity: amount}]
  wood:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: wood}]
  postcode:
    type: text
    influence_conversation: true
    mappings: [{type: from_entity, entity: postcode}]

actions:
- action_place_order
- action_add_stacking
- action_clear_order
- action_delivery_cost
- action_show_stock

responses:
  utter_greet:
  - text: "Servus beim Brennholzhof Eder."
  utter_ask_amount:
  - text: "Wie viele Raummeter dürfen es sein?"
  utter_order_summary:
  - text: "Ich liefere {amount} Raummeter auf Rechnung. Mit Ja bestellen Sie verbindlich."
  utter_order_placed:
  - text: "Die Bestellung ist eingegangen."
  utter_offer_stacking:
  - text: "Sollen wir das Holz gegen Aufpreis auch stapeln?"
  utter_stacking_added:
  - text: "Der Fahrer stapelt es für Sie."
  utter_tipped_only:
  - text: "Dann kippen wir es in der Einfahrt ab."
  utter_not_ordered:
  - text: "Gut, es wurde nichts bestellt."
  utter_ask_postcode:
  - text: "Dafür brauche ich Ihre Postleitzahl."
  utter_moisture:
  - text: "Unser Holz hat unter 18 Prozent Restfeuchte."
  utter_log_length:
  - text: "Die Scheite sind 33 Zentimeter lang."
  utter_aborted:
  - text: "Alles klar, ich breche ab."
  utter_no_problem:
  - text: "Gerne."
  utter_bye:
  - text: "Pfiat di."
  utter_default:
  - text: "Das war mir nicht klar."
