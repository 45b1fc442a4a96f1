version: "3.1"
intents: [saudar, despedir, agradecer, sim, nao, informar, ver_divida, tag_perdida, onde_colar, descontos, desistir, nlu_fallback]
entities: [cpf, codigo]
slots:
  cpf: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: cpf}]}
  codigo: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: codigo}]}
  autenticado: {type: bool, initial_value: false, mappings: [{type: custom}]}
  situacao: {type: categorical, values: [em_dia, pendente, protestada], mappings: [{type: custom}]}
forms:
  acesso_form: {required_slots: [cpf, codigo]}
actions: [action_autenticar, action_consultar, action_cobrar, action_trocar_tag, action_transferir]
responses:
  utter_saudar: [{text: "Olá, sou o assistente da sua tag de pedágio."}]
  utter_despedir: [{text: "Boa viagem!"}]
  utter_disponha: [{text: "Disponha."}]
  utter_ask_cpf: [{text: "Qual é o seu CPF?"}]
  utter_ask_codigo: [{text: "Qual é o código que chegou por SMS?"}]
  utter_acesso_negado: [{text: "Não consegui confirmar a sua identidade."}]
  utter_em_dia: [{text: "Não há passagens em aberto."}]
  utter_oferecer_pagamento: [{text: "Há passagens em aberto. Posso cobrar no cartão cadastrado?"}]
  utter_pago: [{text: "Pagamento feito."}]
  utter_protestada: [{text: "A dívida está em cartório e só pode ser paga lá."}]
  utter_confirmar_troca: [{text: "A tag antiga deixa de funcionar e a nova custa 30 reais. Confirma?"}]
  utter_tudo_bem: [{text: "Tudo bem, fica como está."}]
  utter_onde_colar: [{text: "Cole no para-brisa, atrás do retrovisor."}]
  utter_descontos: [{text: "Quem usa tag paga 5% a menos nas rodovias federais."}]
  utter_reformular: [{text: "Não entendi. Tente com outras palavras."}]
  utter_oferecer_atendente: [{text: "Continuo sem entender. Quer falar com um atendente?"}]
  utter_default: [{text: "Desculpe, não posso ajudar com isso."}]
