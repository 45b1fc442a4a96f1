version: "3.1"
stories:
- story: rendez-vous
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: prendre_rdv
  - action: rdv_form
  - active_loop: rdv_form
  - active_loop: null
  - action: utter_recap
  - intent: oui
  - action: action_reserver
  - action: utter_rdv_pris
  - intent: merci
  - action: utter_de_rien
  - intent: au_revoir
  - action: utter_au_revoir

- story: rendez-vous refusé
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: prendre_rdv
  - action: rdv_form
  - active_loop: rdv_form
  - active_loop: null
  - action: utter_recap
  - intent: non
  - action: utter_abandon

- story: rendez-vous abandonné
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: prendre_rdv
  - action: rdv_form
  - active_loop: rdv_form
  - intent: annuler
  - action: action_deactivate_loop
  - active_loop: null
  - action: utter_abandon

- story: vaccins à jour
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: verifier_vaccins
  - action: action_lire_carnet
  - slot_was_set: [{statut_vaccin: a_jour}]
  - action: utter_vaccins_ok

- story: vaccins en retard
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: verifier_vaccins
  - action: action_lire_carnet
  - slot_was_set: [{statut_vaccin: en_retard}]
  - action: utter_proposer_rdv
  - intent: oui
  - action: rdv_form
  - active_loop: rdv_form
  - active_loop: null
  - action: utter_recap
  - intent: oui
  - action: action_reserver
  - action: utter_rdv_pris

- story: vaccins plus tard
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: verifier_vaccins
  - action: action_lire_carnet
  - slot_was_set: [{statut_vaccin: en_retard}]
  - action: utter_proposer_rdv
  - intent: non
  - action: utter_abandon

- story: pas de carnet
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: verifier_vaccins
  - action: action_lire_carnet
  - slot_was_set: [{statut_vaccin: inconnu}]
  - action: utter_dossier_absent

- story: ordonnance valable
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: renouveler_ordonnance
  - action: action_lire_ordonnance
  - slot_was_set: [{renouvelable: true}]
  - action: utter_proposer_preparation
  - intent: oui
  - action: action_preparer_traitement

- story: ordonnance expirée
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: renouveler_ordonnance
  - action: action_lire_ordonnance
  - slot_was_set: [{renouvelable: false}]
  - action: utter_consultation_requise

- story: vermifuge
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: rappel_vermifuge
  - action: action_programmer_rappel
  - action: utter_rappel_note
  - intent: EXTERNAL_rappel_vermifuge
  - action: utter_vermifuge

- story: tarifs
  steps:
  - intent: saluer
  - action: utter_saluer
  - intent: tarifs
  - action: utter_tarifs
  - intent: au_revoir
  - action: utter_au_revoir

rules:
- rule: urgence
  steps: [{intent: urgence}, {action: utter_urgence}]

- rule: horaires
  steps: [{intent: horaires}, {action: utter_horaires}]
