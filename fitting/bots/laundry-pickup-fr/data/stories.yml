version: "3.1"

stories:
- story: accueil
  steps:
  - intent: saluer
  - action: utter_bonjour
- story: collecte pas à pas
  steps:
  - intent: saluer
  - action: utter_bonjour
  - intent: demander_collecte
  - action: utter_quel_jour
  - intent: preciser
    entities: [{jour: "lundi"}]
  - action: utter_quel_creneau
  - intent: preciser
    entities: [{creneau: "soir"}]
  - action: utter_valider
  - intent: oui
  - action: action_planifier_collecte
  - action: utter_collecte_prevue
- story: collecte avec le jour
  steps:
  - intent: demander_collecte
    entities: [{jour: "jeudi"}]
  - action: utter_quel_creneau
  - intent: preciser
    entities: [{creneau: "matin"}]
  - action: utter_valider
  - intent: oui
  - action: action_planifier_collecte
  - action: utter_collecte_prevue
- story: collecte refusée
  steps:
  - intent: demander_collecte
    entities: [{jour: "mardi"}, {creneau: "midi"}]
  - action: utter_valider
  - intent: non
  - action: utter_rien_enregistre
- story: report de livraison
  steps:
  - intent: reporter_livraison
  - action: utter_nouveau_jour
  - intent: preciser
    entities: [{jour: "samedi"}]
  - action: utter_valider
  - intent: oui
  - action: action_reporter_livraison
  - action: utter_livraison_reportee
- story: tarifs
  steps:
  - intent: question_tarifs
  - action: utter_tarifs
- story: lessive
  steps:
  - intent: question_lessive
  - action: utter_lessive
- story: abandon
  steps:
  - intent: laisser_tomber
  - action: utter_abandon
- story: merci
  steps:
  - intent: remercier
  - action: utter_je_vous_en_prie

rules:
- rule: zone desservie
  steps:
  - intent: question_zone
  - action: utter_zone
- rule: au revoir
  steps:
  - intent: au_revoir
  - action: utter_au_revoir
