version: "3.1"
intents: [greet, goodbye, thanks, affirm, deny, inform, buy_tickets, programme, ask_discount, ask_address, affirm+ask_address, EXTERNAL_hold_expiring]
entities: [audience, show, seats]
slots:
  show: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: show}]}
  seats: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: seats}]}
  available: {type: bool, mappings: [{type: custom}]}
forms:
  tickets_form: {required_slots: [show, seats]}
actions: [action_hold_seats, action_issue_tickets, action_release_seats, action_list_shows]
responses:
  utter_greet: [{text: "Boa noite, fala com a bilheteira do teatro."}]
  utter_goodbye: [{text: "Até breve."}]
  utter_thanks: [{text: "De nada."}]
  utter_ask_show: [{text: "Para que espetáculo?"}]
  utter_ask_seats: [{text: "Quantos lugares?"}]
  utter_confirm_purchase: [{text: "Guardei {seats} lugares para {show}. Avanço com a compra?"}]
  utter_enjoy: [{text: "Os bilhetes seguem por email. Bom espetáculo!"}]
  utter_sold_out: [{text: "Já não há lugares suficientes."}]
  utter_released: [{text: "Libertei os lugares."}]
  utter_hold_expiring: [{text: "A sua reserva expira dentro de dois minutos."}]
  utter_student_discount: [{text: "Os estudantes pagam metade."}]
  utter_senior_discount: [{text: "A partir dos 65 anos há 30% de desconto."}]
  utter_child_discount: [{text: "Até aos 12 anos o bilhete custa 4 euros."}]
  utter_address: [{text: "Ficamos no Largo do Coreto, junto ao mercado."}]
  utter_default: [{text: "Peço desculpa, não percebi."}]
