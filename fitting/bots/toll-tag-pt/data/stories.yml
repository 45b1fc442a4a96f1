version: "3.1"
stories:
- story: dívida paga
  steps:
  - intent: saudar
  - action: utter_saudar
  - intent: ver_divida
  - action: acesso_form
  - active_loop: acesso_form
  - active_loop: null
  - action: action_autenticar
  - slot_was_set: [{autenticado: true}]
  - action: action_consultar
  - slot_was_set: [{situacao: pendente}]
  - action: utter_oferecer_pagamento
  - intent: sim
  - action: action_cobrar
  - action: utter_pago

- story: sem dívida
  steps:
  - intent: ver_divida
  - action: acesso_form
  - active_loop: acesso_form
  - active_loop: null
  - action: action_autenticar
  - slot_was_set: [{autenticado: true}]
  - action: action_consultar
  - slot_was_set: [{situacao: em_dia}]
  - action: utter_em_dia

- story: em cartório
  steps:
  - slot_was_set: [{autenticado: true}]
  - intent: ver_divida
  - action: action_consultar
  - slot_was_set: [{situacao: protestada}]
  - action: utter_protestada

- story: paga depois
  steps:
  - slot_was_set: [{autenticado: true}]
  - intent: ver_divida
  - action: action_consultar
  - slot_was_set: [{situacao: pendente}]
  - action: utter_oferecer_pagamento
  - intent: nao
  - action: utter_tudo_bem

- story: troca de tag
  steps:
  - intent: tag_perdida
  - action: acesso_form
  - active_loop: acesso_form
  - active_loop: null
  - action: action_autenticar
  - slot_was_set: [{autenticado: true}]
  - action: utter_confirmar_troca
  - intent: sim
  - action: action_trocar_tag

- story: troca recusada
  steps:
  - slot_was_set: [{autenticado: true}]
  - intent: tag_perdida
  - action: utter_confirmar_troca
  - intent: nao
  - action: utter_tudo_bem

- story: código errado
  steps:
  - intent: tag_perdida
  - action: acesso_form
  - active_loop: acesso_form
  - active_loop: null
  - action: action_autenticar
  - slot_was_set: [{autenticado: false}]
  - action: utter_acesso_negado

- story: desiste do acesso
  steps:
  - intent: ver_divida
  - action: acesso_form
  - active_loop: acesso_form
  - intent: desistir
  - action: action_deactivate_loop
  - active_loop: null
  - action: utter_tudo_bem

- story: atendente
  steps:
  - intent: nlu_fallback
  - action: utter_reformular
  - intent: nlu_fallback
  - action: utter_oferecer_atendente
  - intent: sim
  - action: action_transferir

- story: sem atendente
  steps:
  - intent: nlu_fallback
  - action: utter_reformular
  - intent: nlu_fallback
  - action: utter_oferecer_atendente
  - intent: nao
  - action: utter_tudo_bem

- story: descontos
  steps:
  - intent: descontos
  - action: utter_descontos
  - intent: agradecer
  - action: utter_disponha

- story: tchau
  steps: [{intent: despedir}, {action: utter_despedir}]

rules:
- rule: onde colar
  steps: [{intent: onde_colar}, {action: utter_onde_colar}]
