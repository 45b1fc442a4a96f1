version: "3.1"
intents: [saluer, au_revoir, merci, oui, non, informer, annuler, prendre_rdv, verifier_vaccins, renouveler_ordonnance, urgence, horaires, tarifs, EXTERNAL_rappel_vermifuge, rappel_vermifuge]
entities: [animal, jour]
slots:
  animal: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: animal}]}
  jour: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: jour}]}
  statut_vaccin: {type: categorical, values: [a_jour, en_retard, inconnu], mappings: [{type: custom}]}
  renouvelable: {type: bool, mappings: [{type: custom}]}
forms:
  rdv_form: {required_slots: [animal, jour]}
actions: [action_reserver, action_lire_carnet, action_lire_ordonnance, action_preparer_traitement, action_programmer_rappel]
responses:
  utter_saluer: [{text: "Bonjour, ici la clinique des Tilleuls."}]
  utter_au_revoir: [{text: "Bonne journée."}]
  utter_de_rien: [{text: "Avec plaisir."}]
  utter_ask_animal: [{text: "Comment s'appelle votre animal ?"}]
  utter_ask_jour: [{text: "Quel jour vous convient ?"}]
  utter_recap: [{text: "Je réserve une consultation pour {animal}, {jour} ?"}]
  utter_rdv_pris: [{text: "C'est noté, apportez son carnet."}]
  utter_abandon: [{text: "Entendu, on en reste là."}]
  utter_vaccins_ok: [{text: "Tous les vaccins sont à jour."}]
  utter_proposer_rdv: [{text: "Le rappel est en retard. Voulez-vous un rendez-vous ?"}]
  utter_dossier_absent: [{text: "Je ne trouve aucun carnet de vaccination."}]
  utter_proposer_preparation: [{text: "L'ordonnance est valable. Je fais préparer le traitement ?"}]
  utter_consultation_requise: [{text: "L'ordonnance a expiré, le vétérinaire doit revoir l'animal."}]
  utter_rappel_note: [{text: "Je vous préviendrai le moment venu."}]
  utter_vermifuge: [{text: "C'est le jour du vermifuge."}]
  utter_urgence: [{text: "Appelez tout de suite le vétérinaire de garde."}]
  utter_horaires: [{text: "Du lundi au samedi, de 8 h à 19 h."}]
  utter_tarifs: [{text: "La consultation coûte 42 euros."}]
  utter_default: [{text: "Pardon, je n'ai pas compris."}]
