version: "3.1"
stories:
- story: optimist
  steps: [{intent: cursus_info, entities: [{boottype: "optimist"}]}, {action: utter_optimist}]

- story: valk
  steps: [{intent: cursus_info, entities: [{boottype: "valk"}]}, {action: utter_valk}]

- story: catamaran
  steps: [{intent: cursus_info, entities: [{boottype: "catamaran"}]}, {action: utter_catamaran}]

- story: inschrijven
  steps:
  - intent: groet
  - action: utter_groet
  - intent: inschrijven
  - action: inschrijf_form
  - active_loop: inschrijf_form
  - active_loop: null
  - action: utter_controle
  - intent: ja
  - action: action_inschrijven
  - action: utter_ingeschreven

- story: toch niet
  steps:
  - intent: inschrijven
  - action: inschrijf_form
  - active_loop: inschrijf_form
  - active_loop: null
  - action: utter_controle
  - intent: nee
  - action: utter_niet_gedaan

- story: ja en kleding
  steps:
  - intent: groet+inschrijven
  - action: utter_groet
  - action: inschrijf_form
  - active_loop: inschrijf_form
  - active_loop: null
  - action: utter_controle
  - intent: ja+kleding
  - action: action_inschrijven
  - action: utter_ingeschreven
  - action: utter_kleding

- story: huren
  steps:
  - intent: boot_huren
  - action: action_wind_meten
  - slot_was_set: [{wind: rustig}]
  - action: utter_huur_aanbod
  - intent: ja
  - action: action_boot_vastleggen

- story: huren en route
  steps:
  - intent: boot_huren
  - action: action_wind_meten
  - slot_was_set: [{wind: rustig}]
  - action: utter_huur_aanbod
  - intent: ja+route
  - action: action_boot_vastleggen
  - action: utter_route

- story: niet huren
  steps:
  - intent: boot_huren
  - action: action_wind_meten
  - slot_was_set: [{wind: rustig}]
  - action: utter_huur_aanbod
  - intent: nee+doei
  - action: utter_niet_gedaan
  - action: utter_doei

- story: storm
  steps:
  - intent: boot_huren
  - action: action_wind_meten
  - slot_was_set: [{wind: hard}]
  - action: utter_te_veel_wind

- story: kleding
  steps: [{intent: kleding}, {action: utter_kleding}]

- story: route
  steps:
  - intent: route
  - action: utter_route
  - intent: doei
  - action: utter_doei

- story: twee vragen
  steps: [{intent: kleding+route}, {action: utter_kleding}, {action: utter_route}]

rules:
- rule: weerbericht
  steps: [{intent: weer}, {action: action_weerbericht}]

- rule: bedankt
  steps: [{intent: bedankt}, {action: utter_graag_gedaan}]
