version: "3.1"
intents: [hello, goodbye, thanks, affirm, deny, inform, skip_box, gift_box, pairing, shipping, sign_out, affirm+shipping, deny+shipping, thanks+goodbye]
entities: [dish, email, passcode, recipient, colour]
slots:
  email: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: email}]}
  passcode: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: passcode}]}
  recipient: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: recipient}]}
  colour: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: colour}]}
  signed_in: {type: bool, mappings: [{type: custom}]}
forms:
  signin_form: {required_slots: [email, passcode]}
  gift_form: {required_slots: [recipient, colour]}
actions: [action_sign_in, action_skip_box, action_order_gift, action_sign_out]
responses:
  utter_hello: [{text: "Bonjour et bienvenue au club."}]
  utter_goodbye: [{text: "À bientôt."}]
  utter_thanks: [{text: "Je vous en prie."}]
  utter_ask_email: [{text: "Quelle est votre adresse électronique ?"}]
  utter_ask_passcode: [{text: "Quel est votre code membre ?"}]
  utter_signin_failed: [{text: "Ces identifiants sont incorrects."}]
  utter_signed_out: [{text: "Vous êtes déconnecté."}]
  utter_ask_recipient: [{text: "À qui offrez-vous le coffret ?"}]
  utter_ask_colour: [{text: "Rouge, blanc ou rosé ?"}]
  utter_confirm_gift: [{text: "Un coffret de {colour} pour {recipient}, 59 euros. Je valide ?"}]
  utter_confirm_skip: [{text: "Voulez-vous sauter la livraison du mois prochain ?"}]
  utter_unchanged: [{text: "Très bien, je ne change rien."}]
  utter_pairing_fish: [{text: "Un muscadet bien frais."}]
  utter_pairing_cheese: [{text: "Un vin jaune du Jura."}]
  utter_pairing_game: [{text: "Un cahors de quelques années."}]
  utter_shipping: [{text: "Les colis partent le 5 et arrivent sous trois jours."}]
  utter_default: [{text: "Je n'ai pas saisi."}]
