version: "3.1"
stories:
- story: Guthaben mit Anmeldung
  steps:
  - intent: hallo
  - action: utter_hallo
  - intent: guthaben
  - action: zugang_form
  - active_loop: zugang_form
  - active_loop: null
  - action: action_legitimieren
  - slot_was_set: [{legitimiert: true}]
  - action: action_guthaben_zeigen
  - intent: danke
  - action: utter_gern

- story: Anmeldung scheitert
  steps:
  - intent: guthaben
  - action: zugang_form
  - active_loop: zugang_form
  - active_loop: null
  - action: action_legitimieren
  - slot_was_set: [{legitimiert: false}]
  - action: utter_zugang_abgelehnt

- story: Guthaben, schon angemeldet
  steps: [{slot_was_set: [{legitimiert: true}]}, {intent: guthaben}, {action: action_guthaben_zeigen}]

- story: Bescheinigung mit Anmeldung
  steps:
  - intent: bescheinigung
  - action: zugang_form
  - active_loop: zugang_form
  - active_loop: null
  - action: action_legitimieren
  - slot_was_set: [{legitimiert: true}]
  - action: utter_post_frage
  - intent: ja
  - action: action_bescheinigung_senden

- story: Bescheinigung doch nicht
  steps:
  - slot_was_set: [{legitimiert: true}]
  - intent: bescheinigung
  - action: utter_post_frage
  - intent: nein
  - action: utter_nichts_veranlasst

- story: Pause mit Anmeldung
  steps:
  - intent: beitrag_aussetzen
  - action: zugang_form
  - active_loop: zugang_form
  - active_loop: null
  - action: action_legitimieren
  - slot_was_set: [{legitimiert: true}]
  - action: utter_aussetzen_hinweis
  - action: utter_aussetzen_frage
  - intent: ja
  - action: action_beitrag_aussetzen
  - action: utter_ausgesetzt

- story: Pause doch nicht
  steps:
  - slot_was_set: [{legitimiert: true}]
  - intent: beitrag_aussetzen
  - action: utter_aussetzen_hinweis
  - action: utter_aussetzen_frage
  - intent: nein
  - action: utter_nichts_veranlasst

- story: Kennwort gesucht
  steps:
  - intent: guthaben
  - action: zugang_form
  - active_loop: zugang_form
  - intent: frage_kennwort
  - action: utter_kennwort_hilfe
  - action: zugang_form
  - active_loop: null
  - action: action_legitimieren
  - slot_was_set: [{legitimiert: true}]
  - action: action_guthaben_zeigen

- story: Unterlagen holen
  steps:
  - intent: bescheinigung
  - action: zugang_form
  - active_loop: zugang_form
  - intent: moment
  - action: utter_warte

- story: Abmelden
  steps:
  - slot_was_set: [{legitimiert: true}]
  - intent: abmelden
  - action: action_abmelden
  - slot_was_set: [{legitimiert: false}]
  - action: utter_abgemeldet

- story: Rentenalter
  steps: [{intent: frage_rentenalter}, {action: utter_rentenalter}]

rules:
- rule: Kontakt
  steps: [{intent: frage_kontakt}, {action: utter_kontakt}]

- rule: Abschied
  steps: [{intent: tschuess}, {action: utter_tschuess}]
