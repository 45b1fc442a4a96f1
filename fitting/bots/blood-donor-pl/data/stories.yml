version: "3.1"

stories:
- story: powitanie
  steps:
  - intent: powitanie
  - action: utter_powitanie
- story: ankieta i zapis
  steps:
  - intent: powitanie
  - action: utter_powitanie
  - intent: chce_oddac_krew
  - action: utter_wstep
  - action: utter_czy_waga
  - intent: tak
  - action: utter_czy_tatuaz
  - intent: nie
  - action: utter_czy_antybiotyk
  - intent: nie
  - action: utter_mozesz_oddac
  - action: utter_czy_zapisac
  - intent: tak
  - action: action_zapisz_dawce
  - action: utter_zapisano
- story: ankieta bez zapisu
  steps:
  - intent: chce_oddac_krew
  - action: utter_wstep
  - action: utter_czy_waga
  - intent: tak
  - action: utter_czy_tatuaz
  - intent: nie
  - action: utter_czy_antybiotyk
  - intent: nie
  - action: utter_mozesz_oddac
  - action: utter_czy_zapisac
  - intent: nie
  - action: utter_bez_zapisu
- story: za niska waga
  steps:
  - intent: chce_oddac_krew
  - action: utter_wstep
  - action: utter_czy_waga
  - intent: nie
  - action: utter_za_niska_waga
- story: świeży tatuaż
  steps:
  - intent: chce_oddac_krew
  - action: utter_wstep
  - action: utter_czy_waga
  - intent: tak
  - action: utter_czy_tatuaz
  - intent: tak
  - action: utter_odczekaj_pol_roku
- story: antybiotyk
  steps:
  - intent: chce_oddac_krew
  - action: utter_wstep
  - action: utter_czy_waga
  - intent: tak
  - action: utter_czy_tatuaz
  - intent: nie
  - action: utter_czy_antybiotyk
  - intent: tak
  - action: utter_odczekaj_po_leku
- story: wypisanie
  steps:
  - intent: wypisz_mnie
  - action: utter_czy_wypisac
  - intent: tak
  - action: action_usun_z_rejestru
  - action: utter_wypisano
- story: jednak zostaje
  steps:
  - intent: wypisz_mnie
  - action: utter_czy_wypisac
  - intent: nie
  - action: utter_zostajesz
- story: ból
  steps:
  - intent: pytanie_o_bol
  - action: utter_czy_boli
- story: rezygnacja
  steps:
  - intent: rezygnuje
  - action: utter_przerwano
- story: podziękowanie
  steps:
  - intent: dziekuje
  - action: utter_prosze
- story: pożegnanie
  steps:
  - intent: pozegnanie
  - action: utter_do_widzenia

rules:
- rule: posiłek
  steps:
  - intent: pytanie_o_posilek
  - action: utter_posilek
- rule: dzień wolny
  steps:
  - intent: pytanie_o_wolne
  - action: utter_dzien_wolny
