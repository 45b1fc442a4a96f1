version: "3.1"

intents:
- saluer
- demander_collecte
- preciser
- oui
- non
- reporter_livraison
- question_tarifs
- question_lessive
- laisser_tomber
- remercier
- question_zone
- au_revoir

entities: [jour, creneau]

slots:
  jour:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: jour}]
  creneau:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: creneau}]

actions:
- action_planifier_collecte
- action_reporter_livraison

responses:
  utter_bonjour:
  - text: "Bonjour, ici la Lessive à Vélo."
  utter_quel_jour:
  - text: "Quel jour passons-nous prendre votre linge ?"
  utter_quel_creneau:
  - text: "Plutôt le matin, le midi ou le soir ?"
  utter_nouveau_jour:
  - text: "Indiquez-moi le nouveau jour de livraison."
  utter_valider:
  - text: "C'est noté pour {jour}. Je valide ?"
  utter_collecte_prevue:
  - text: "Le coursier passera {jour}, créneau {creneau}."
  utter_livraison_reportee:
  - text: "Votre linge vous sera rendu {jour}."
  utter_rien_enregistre:
  - text: "Très bien, rien n'est enregistré."
  utter_tarifs:
  - text: "Le sac de cinq kilos est à 19 euros."
  utter_lessive:
  - text: "Notre lessive est sans parfum."
  utter_zone:
  - text: "Nous roulons dans tout Nantes."
  utter_abandon:
  - text: "D'accord, on oublie."
  utter_je_vous_en_prie:
  - text: "Je vous en prie."
  utter_au_revoir:
  - text: "À bientôt."
  utter_default:
  - text: "Pardon, je n'ai pas compris."
