version: "3.1"
intents: [hallo, tschuess, danke, ja, nein, eingabe, moment, guthaben, bescheinigung, beitrag_aussetzen, abmelden, frage_rentenalter, frage_kennwort, frage_kontakt]
entities: [mitgliedsnummer, kennwort]
slots:
  mitgliedsnummer: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: mitgliedsnummer}]}
  kennwort: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: kennwort}]}
  legitimiert: {type: bool, initial_value: false, mappings: [{type: custom}]}
forms:
  zugang_form: {required_slots: [mitgliedsnummer, kennwort]}
actions: [action_legitimieren, action_guthaben_zeigen, action_bescheinigung_senden, action_beitrag_aussetzen, action_abmelden]
responses:
  utter_hallo: [{text: "Guten Tag, hier ist Ihre Pensionskasse."}]
  utter_tschuess: [{text: "Auf Wiedersehen."}]
  utter_gern: [{text: "Gern geschehen."}]
  utter_ask_mitgliedsnummer: [{text: "Wie lautet Ihre Mitgliedsnummer?"}]
  utter_ask_kennwort: [{text: "Und Ihr Servicekennwort?"}]
  utter_zugang_abgelehnt: [{text: "Diese Angaben passen leider nicht zusammen."}]
  utter_post_frage: [{text: "Soll ich die Jahresbescheinigung an Ihre Anschrift senden?"}]
  utter_aussetzen_hinweis: [{text: "Ohne Beiträge sinkt Ihre spätere Rente."}]
  utter_aussetzen_frage: [{text: "Möchten Sie die Beiträge verbindlich für sechs Monate aussetzen?"}]
  utter_ausgesetzt: [{text: "Die Pause beginnt am nächsten Ersten."}]
  utter_nichts_veranlasst: [{text: "Gut, ich habe nichts veranlasst."}]
  utter_abgemeldet: [{text: "Sie sind abgemeldet."}]
  utter_warte: [{text: "Lassen Sie sich Zeit."}]
  utter_rentenalter: [{text: "Die Betriebsrente gibt es frühestens ab 62."}]
  utter_kennwort_hilfe: [{text: "Das Servicekennwort steht in Ihrem Aufnahmeschreiben."}]
  utter_kontakt: [{text: "Die Sachbearbeitung ist werktags bis 16 Uhr erreichbar."}]
  utter_default: [{text: "Das habe ich nicht verstanden."}]
