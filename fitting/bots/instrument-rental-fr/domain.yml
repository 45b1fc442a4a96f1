version: "3.1"

intents:
- hi
- browse
- how_much
- is_it_delivered
- choose
- extend_rental
- accept
- thx
- buy_instrument
- see_you
- decline
- insurance
- not_now
- speak_to_luthier
- opening_hours

entities: [instrument]

slots:
  instrument:
    type: categorical
    values: ["violon", "piano", "saxophone"]
    influence_conversation: true
    mappings: [{type: from_entity, entity: instrument}]

actions:
- action_extend_contract
- action_sell_instrument
- action_transfer_to_workshop

responses:
  utter_hi:
  - text: "Bienvenue à l'Atelier du Diapason."
  utter_about_violin:
  - text: "Nos violons existent du quart à l'entier, avec archet et étui."
  utter_about_piano:
  - text: "Nous louons des pianos droits, accordés sur place."
  utter_about_sax:
  - text: "Nous louons des saxophones altos d'étude."
  utter_which_instrument:
  - text: "Dites-moi quel instrument vous intéresse."
  utter_violin_rate:
  - text: "Le violon se loue 17 euros par mois."
  utter_piano_rate:
  - text: "Le piano se loue 60 euros par mois."
  utter_sax_rate:
  - text: "Le saxophone se loue 32 euros par mois."
  utter_collect_in_shop:
  - text: "Il est à retirer à la boutique."
  utter_piano_movers:
  - text: "Nos porteurs le livrent chez vous."
  utter_extend_terms:
  - text: "La prolongation vous engage pour six mois."
  utter_buyout_terms:
  - text: "Le rachat est définitif, loyers déduits."
  utter_type_yes:
  - text: "Tapez oui pour signer, ou non pour renoncer."
  utter_extended:
  - text: "Votre location est prolongée."
  utter_bought:
  - text: "L'instrument est à vous."
  utter_unchanged:
  - text: "Votre contrat reste tel quel."
  utter_insurance:
  - text: "La casse et le vol sont couverts."
  utter_hours:
  - text: "Nous ouvrons du mardi au samedi."
  utter_take_your_time:
  - text: "Bien sûr, je ne signe rien. Revenez quand vous aurez décidé."
  utter_my_pleasure:
  - text: "Avec plaisir."
  utter_see_you:
  - text: "Bonne musique !"
  utter_default:
  - text: "Désolé, je n'ai pas saisi."
