version: "3.1"
intents: [groet, doei, bedankt, ja, nee, geef_door, cursus_info, inschrijven, boot_huren, kleding, route, weer, ja+kleding, ja+route, nee+doei, groet+inschrijven, kleding+route]
entities: [boottype, niveau, week]
slots:
  niveau: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: niveau}]}
  week: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: week}]}
  wind: {type: categorical, values: [rustig, hard], mappings: [{type: custom}]}
forms:
  inschrijf_form: {required_slots: [niveau, week]}
actions: [action_inschrijven, action_wind_meten, action_boot_vastleggen, action_weerbericht]
responses:
  utter_groet: [{text: "Ahoi, welkom bij de zeilschool."}]
  utter_doei: [{text: "Behouden vaart!"}]
  utter_graag_gedaan: [{text: "Graag gedaan."}]
  utter_optimist: [{text: "De Optimist is voor kinderen van 7 tot 12."}]
  utter_valk: [{text: "In de Valk leer je met vier volwassenen zeilen."}]
  utter_catamaran: [{text: "Voor de catamaran heb je ervaring nodig."}]
  utter_ask_niveau: [{text: "Ben je beginner of gevorderd?"}]
  utter_ask_week: [{text: "In welke week wil je komen?"}]
  utter_controle: [{text: "Niveau {niveau}, week {week}. Zal ik je definitief inschrijven?"}]
  utter_ingeschreven: [{text: "Je staat op de lijst, de factuur volgt."}]
  utter_niet_gedaan: [{text: "Prima, dan leg ik niets vast."}]
  utter_huur_aanbod: [{text: "Er kan vandaag gevaren worden. Zal ik een boot vastleggen voor 85 euro?"}]
  utter_te_veel_wind: [{text: "Het waait te hard, we verhuren nu niet."}]
  utter_kleding: [{text: "Neem een regenpak en schoenen met lichte zolen mee."}]
  utter_route: [{text: "We liggen aan de noordkant van het meer, achter de sluis."}]
  utter_default: [{text: "Dat begrijp ik niet helemaal."}]
