version: "3.1"
intents: [hoi, dag, dank, klopt, klopt_niet, antwoord, storing, app_melding, lampje, monteur, stoppen, wacht_even, garantie, salderen, nlu_fallback, EXTERNAL_herstart_klaar]
entities: [kleur, adres, dagdeel]
slots:
  adres: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: adres}]}
  dagdeel: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: dagdeel}]}
  omvormer: {type: categorical, values: [normaal, vastgelopen, defect], mappings: [{type: custom}]}
forms:
  monteur_form: {required_slots: [adres, dagdeel]}
actions: [action_omvormer_uitlezen, action_herstarten, action_monteur_plannen, action_doorverbinden]
responses:
  utter_hoi: [{text: "Hoi, dit is de servicedesk voor je zonnepanelen."}]
  utter_dag: [{text: "Zonnige dag nog."}]
  utter_geen_dank: [{text: "Geen dank."}]
  utter_melding_uitleg: [{text: "Die melding betekent dat de app geen opbrengst ziet."}]
  utter_alles_normaal: [{text: "Je omvormer werkt gewoon."}]
  utter_herstart_vraag: [{text: "De omvormer is vastgelopen. Mag ik hem op afstand herstarten?"}]
  utter_werkt_het: [{text: "De herstart is klaar. Zie je weer opbrengst?"}]
  utter_mooi: [{text: "Mooi, dan is het opgelost."}]
  utter_monteur_nodig: [{text: "Hier moet een monteur naar kijken."}]
  utter_ask_adres: [{text: "Op welk adres liggen de panelen?"}]
  utter_ask_dagdeel: [{text: "Welk dagdeel ben je thuis?"}]
  utter_afspraak_vraag: [{text: "De monteur komt {dagdeel} naar {adres}, voorrijkosten 49 euro. Akkoord?"}]
  utter_geen_afspraak: [{text: "Goed, ik plan niets in."}]
  utter_zeker_stoppen: [{text: "Wil je stoppen met het maken van de afspraak?"}]
  utter_ik_wacht: [{text: "Ik wacht wel even."}]
  utter_groen: [{text: "Groen betekent dat er stroom wordt geleverd."}]
  utter_rood: [{text: "Rood wijst op een aardfout, raak niets aan."}]
  utter_garantie: [{text: "Op de panelen zit 25 jaar garantie."}]
  utter_salderen: [{text: "Je energieleverancier verrekent wat je teruglevert."}]
  utter_anders_zeggen: [{text: "Dat snap ik niet, zeg het eens anders."}]
  utter_collega: [{text: "Ik kom er niet uit en haal er een collega bij."}]
  utter_default: [{text: "Daar kan ik niets mee, sorry."}]
