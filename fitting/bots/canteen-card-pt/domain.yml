version: "3.1"

intents:
- cumprimentar
- carregar_cartao
- indicar_valor
- confirmar
- recusar
- perdi_cartao
- avaliar_almoco
- dar_nota
- ver_saldo
- alergenios
- cancelar
- obrigado
- adeus
- horario

entities: [valor, nota]

slots:
  valor:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: valor}]
  nota:
    type: categorical
    values: ["1", "2", "3"]
    influence_conversation: true
    mappings: [{type: from_entity, entity: nota}]

actions:
- action_pedir_confirmacao
- action_debitar_conta
- action_bloquear_cartao
- action_pedir_chamada
- action_mostrar_saldo

responses:
  utter_boas_vindas:
  - text: "Olá, sou o assistente da cantina."
  utter_pedir_valor:
  - text: "Diga-me quanto quer carregar."
  utter_carregado:
  - text: "O cartão foi carregado com {valor} euros."
  utter_aviso_bloqueio:
  - text: "Um cartão bloqueado não pode ser reativado."
  utter_bloqueado:
  - text: "O cartão está bloqueado. Levante outro na secretaria."
  utter_nada_feito:
  - text: "Não alterei nada."
  utter_pedir_nota:
  - text: "Avalie o almoço de hoje com 1 (mau), 2 (razoável) ou 3 (bom)."
  utter_lamento:
  - text: "Lamento que não tenha gostado."
  utter_perguntar_contacto:
  - text: "Quer que o responsável da cozinha lhe telefone?"
  utter_contacto_pedido:
  - text: "Vai receber uma chamada amanhã."
  utter_perguntar_dose:
  - text: "A dose foi suficiente?"
  utter_dose_registada:
  - text: "Vamos rever as doses."
  utter_fim_inquerito:
  - text: "Obrigado pela sua opinião."
  utter_horario:
  - text: "Servimos das 12h às 14h30."
  utter_alergenios:
  - text: "Os alergénios estão afixados junto aos tabuleiros."
  utter_cancelado:
  - text: "Pedido cancelado."
  utter_de_nada:
  - text: "Ora essa."
  utter_adeus:
  - text: "Bom apetite e até breve."
  utter_default:
  - text: "Não percebi, desculpe."
