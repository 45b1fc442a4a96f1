version: "3.1"

stories:
- story: Termin ansehen
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: utter_menue_termine
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: action_termin_anzeigen
- story: Termin absagen
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: utter_menue_termine
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_absage_sicher
  - intent: ja
  - action: action_termin_absagen
  - action: utter_abgesagt
- story: doch nicht absagen
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: utter_menue_termine
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_absage_sicher
  - intent: nein
  - action: utter_termin_bleibt
- story: Messprotokoll
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_menue_unterlagen
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: action_protokoll_senden
  - intent: danke
  - action: utter_gern
- story: Zweitschrift
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_menue_unterlagen
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_zweitschrift_kostet
  - intent: ja
  - action: action_zweitschrift_bestellen
  - action: utter_zweitschrift_unterwegs
- story: Zweitschrift zu teuer
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_menue_unterlagen
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_zweitschrift_kostet
  - intent: nein
  - action: utter_keine_zweitschrift
- story: Gebühren
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "2"}]
  - action: utter_menue_unterlagen
  - intent: auswahl
    entities: [{ziffer: "3"}]
  - action: utter_gebuehren
  - intent: tschuess
  - action: utter_tschuess
- story: Notdienst
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "3"}]
  - action: utter_notdienst
- story: zurück zum Anfang
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: auswahl
    entities: [{ziffer: "1"}]
  - action: utter_menue_termine
  - intent: zum_hauptmenue
  - action: utter_hauptmenue
- story: Vorbereitung
  steps:
  - intent: begruessung
  - action: utter_hauptmenue
  - intent: frage_vorbereitung
  - action: utter_vorbereitung

rules:
- rule: Dauer
  steps:
  - intent: frage_dauer
  - action: utter_dauer
