version: "3.1"

intents:
- begruessung
- auswahl
- ja
- nein
- danke
- tschuess
- zum_hauptmenue
- frage_vorbereitung
- frage_dauer

entities: [ziffer]

slots:
  ziffer:
    type: categorical
    values: ["1", "2", "3"]
    influence_conversation: true
    mappings: [{type: from_entity, entity: ziffer}]

actions:
- action_termin_anzeigen
- action_termin_absagen
- action_protokoll_senden
- action_zweitschrift_bestellen

responses:
  utter_hauptmenue:
  - text: "Kehrbezirk Aumühle, guten Tag. Wählen Sie 1 für Termine, 2 für Unterlagen, 3 für den Notdienst."
  utter_menue_termine:
  - text: "Wählen Sie 1, um den nächsten Termin zu sehen, oder 2, um ihn abzusagen."
  utter_menue_unterlagen:
  - text: "Wählen Sie 1 für das Messprotokoll, 2 für eine Zweitschrift des Bescheids, 3 für die Gebührenliste."
  utter_notdienst:
  - text: "Bei Gasgeruch oder Kaminbrand verlassen Sie das Haus und rufen die 112."
  utter_absage_sicher:
  - text: "Soll ich den Kehrtermin wirklich absagen?"
  utter_abgesagt:
  - text: "Der Termin ist abgesagt."
  utter_termin_bleibt:
  - text: "Der Termin bleibt bestehen."
  utter_zweitschrift_kostet:
  - text: "Die Zweitschrift kostet 12 Euro. Bitte bestätigen Sie mit Ja."
  utter_zweitschrift_unterwegs:
  - text: "Die Zweitschrift kommt per Post."
  utter_keine_zweitschrift:
  - text: "Gut, ich bestelle nichts."
  utter_gebuehren:
  - text: "Kehren kostet 38 Euro, Messen 52 Euro."
  utter_dauer:
  - text: "Ein Besuch dauert etwa zwanzig Minuten."
  utter_vorbereitung:
  - text: "Der Ofen muss kalt und der Dachboden zugänglich sein."
  utter_gern:
  - text: "Gern geschehen."
  utter_tschuess:
  - text: "Auf Wiedersehen und viel Glück."
  utter_default:
  - text: "Das habe ich leider nicht verstanden."
