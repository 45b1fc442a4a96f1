version: "3.1"

stories:
- story: carregar
  steps:
  - intent: cumprimentar
  - action: utter_boas_vindas
  - intent: carregar_cartao
  - action: utter_pedir_valor
  - intent: indicar_valor
    entities: [{valor: "10"}]
  - action: action_pedir_confirmacao
  - intent: confirmar
  - action: action_debitar_conta
  - action: utter_carregado
- story: carregar, recusa
  steps:
  - intent: carregar_cartao
    entities: [{valor: "25"}]
  - action: action_pedir_confirmacao
  - intent: recusar
  - action: utter_nada_feito
- story: cartão perdido
  steps:
  - intent: perdi_cartao
  - action: utter_aviso_bloqueio
  - action: action_pedir_confirmacao
  - intent: confirmar
  - action: action_bloquear_cartao
  - action: utter_bloqueado
- story: almoço mau, quer chamada
  steps:
  - intent: avaliar_almoco
  - action: utter_pedir_nota
  - intent: dar_nota
    entities: [{nota: "1"}]
  - action: utter_lamento
  - action: utter_perguntar_contacto
  - intent: confirmar
  - action: action_pedir_chamada
  - action: utter_contacto_pedido
- story: almoço mau, sem chamada
  steps:
  - intent: avaliar_almoco
  - action: utter_pedir_nota
  - intent: dar_nota
    entities: [{nota: "1"}]
  - action: utter_lamento
  - action: utter_perguntar_contacto
  - intent: recusar
  - action: utter_fim_inquerito
- story: almoço razoável
  steps:
  - intent: avaliar_almoco
  - action: utter_pedir_nota
  - intent: dar_nota
    entities: [{nota: "2"}]
  - action: utter_perguntar_dose
  - intent: confirmar
  - action: utter_fim_inquerito
- story: dose pequena
  steps:
  - intent: avaliar_almoco
  - action: utter_pedir_nota
  - intent: dar_nota
    entities: [{nota: "2"}]
  - action: utter_perguntar_dose
  - intent: recusar
  - action: utter_dose_registada
  - action: utter_fim_inquerito
- story: almoço bom
  steps:
  - intent: avaliar_almoco
  - action: utter_pedir_nota
  - intent: dar_nota
    entities: [{nota: "3"}]
  - action: utter_fim_inquerito
- story: saldo
  steps:
  - intent: ver_saldo
  - action: action_mostrar_saldo
- story: alergénios
  steps:
  - intent: alergenios
  - action: utter_alergenios
- story: cancelar
  steps:
  - intent: cancelar
  - action: utter_cancelado
- story: agradecer
  steps:
  - intent: obrigado
  - action: utter_de_nada
- story: adeus
  steps:
  - intent: adeus
  - action: utter_adeus

rules:
- rule: cumprimento
  steps:
  - intent: cumprimentar
  - action: utter_boas_vindas
- rule: horário
  steps:
  - intent: horario
  - action: utter_horario
