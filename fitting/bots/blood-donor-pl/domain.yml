version: "3.1"

intents:
- powitanie
- chce_oddac_krew
- tak
- nie
- wypisz_mnie
- pytanie_o_bol
- rezygnuje
- dziekuje
- pozegnanie
- pytanie_o_posilek
- pytanie_o_wolne

actions:
- action_zapisz_dawce
- action_usun_z_rejestru

responses:
  utter_powitanie:
  - text: "Dzień dobry, tu punkt krwiodawstwa."
  utter_wstep:
  - text: "Zadam trzy krótkie pytania."
  utter_czy_waga:
  - text: "Czy ważysz co najmniej 50 kg?"
  utter_czy_tatuaz:
  - text: "Czy w ostatnim półroczu robiono Ci tatuaż?"
  utter_czy_antybiotyk:
  - text: "Napisz jeszcze, czy bierzesz teraz antybiotyk."
  utter_za_niska_waga:
  - text: "Niestety, dawca musi ważyć co najmniej 50 kg."
  utter_odczekaj_pol_roku:
  - text: "Wróć do nas pół roku po zabiegu."
  utter_odczekaj_po_leku:
  - text: "Wróć dwa tygodnie po ostatniej dawce."
  utter_mozesz_oddac:
  - text: "Wstępnie możesz oddać krew."
  utter_czy_zapisac:
  - text: "Zapisać Cię na najbliższy wolny termin?"
  utter_zapisano:
  - text: "Gotowe, szczegóły wyślemy SMS-em."
  utter_bez_zapisu:
  - text: "Dobrze, możesz też przyjść bez zapisu."
  utter_czy_wypisac:
  - text: "Czy na pewno usunąć Cię z rejestru dawców?"
  utter_wypisano:
  - text: "Twoje dane zostały usunięte."
  utter_zostajesz:
  - text: "Cieszymy się, że zostajesz."
  utter_czy_boli:
  - text: "Poczujesz tylko krótkie ukłucie."
  utter_posilek:
  - text: "Przed wizytą zjedz lekki posiłek i dużo pij."
  utter_dzien_wolny:
  - text: "Dawca dostaje zwolnienie z pracy."
  utter_przerwano:
  - text: "W porządku, kończymy."
  utter_prosze:
  - text: "Proszę bardzo."
  utter_do_widzenia:
  - text: "Do widzenia."
  utter_default:
  - text: "Przepraszam, nie rozumiem."
