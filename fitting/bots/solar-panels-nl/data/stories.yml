version: "3.1"
stories:
- story: niets aan de hand
  steps:
  - intent: hoi
  - action: utter_hoi
  - intent: storing
  - action: action_omvormer_uitlezen
  - slot_was_set: [{omvormer: normaal}]
  - action: utter_alles_normaal
  - intent: dank
  - action: utter_geen_dank

- story: herstart helpt
  steps:
  - intent: storing
  - action: action_omvormer_uitlezen
  - slot_was_set: [{omvormer: vastgelopen}]
  - action: utter_herstart_vraag
  - intent: klopt
  - action: action_herstarten
  - intent: EXTERNAL_herstart_klaar
  - action: utter_werkt_het
  - intent: klopt
  - action: utter_mooi

- story: herstart helpt niet
  steps:
  - intent: storing
  - action: action_omvormer_uitlezen
  - slot_was_set: [{omvormer: vastgelopen}]
  - action: utter_herstart_vraag
  - intent: klopt
  - action: action_herstarten
  - intent: EXTERNAL_herstart_klaar
  - action: utter_werkt_het
  - intent: klopt_niet
  - action: utter_monteur_nodig
  - action: monteur_form
  - active_loop: monteur_form
  - active_loop: null
  - action: utter_afspraak_vraag

- story: defect
  steps:
  - intent: storing
  - action: action_omvormer_uitlezen
  - slot_was_set: [{omvormer: defect}]
  - action: utter_monteur_nodig
  - action: monteur_form
  - active_loop: monteur_form
  - active_loop: null
  - action: utter_afspraak_vraag
  - intent: klopt
  - action: action_monteur_plannen

- story: monteur
  steps:
  - intent: monteur
  - action: monteur_form
  - active_loop: monteur_form
  - active_loop: null
  - action: utter_afspraak_vraag
  - intent: klopt
  - action: action_monteur_plannen
  - intent: dag
  - action: utter_dag

- story: te duur
  steps:
  - intent: monteur
  - action: monteur_form
  - active_loop: monteur_form
  - active_loop: null
  - action: utter_afspraak_vraag
  - intent: klopt_niet
  - action: utter_geen_afspraak

- story: stopt
  steps:
  - intent: monteur
  - action: monteur_form
  - active_loop: monteur_form
  - intent: stoppen
  - action: utter_zeker_stoppen
  - intent: klopt
  - action: action_deactivate_loop
  - active_loop: null
  - action: utter_geen_afspraak

- story: gaat door
  steps:
  - intent: monteur
  - action: monteur_form
  - active_loop: monteur_form
  - intent: stoppen
  - action: utter_zeker_stoppen
  - intent: klopt_niet
  - action: monteur_form
  - active_loop: null
  - action: utter_afspraak_vraag

- story: agenda pakken
  steps:
  - intent: monteur
  - action: monteur_form
  - active_loop: monteur_form
  - intent: wacht_even
  - action: utter_ik_wacht

- story: groen lampje
  steps: [{intent: lampje, entities: [{kleur: "groen"}]}, {action: utter_groen}]

- story: rood lampje
  steps: [{intent: lampje, entities: [{kleur: "rood"}]}, {action: utter_rood}]

- story: twee keer mis
  steps:
  - intent: nlu_fallback
  - action: utter_anders_zeggen
  - intent: nlu_fallback
  - action: utter_collega
  - action: action_doorverbinden

- story: garantie
  steps: [{intent: garantie}, {action: utter_garantie}]

rules:
- rule: melding in de app
  steps: [{intent: app_melding}, {action: utter_melding_uitleg}, {action: action_omvormer_uitlezen}]
  wait_for_user_input: false

- rule: salderen
  steps: [{intent: salderen}, {action: utter_salderen}]
