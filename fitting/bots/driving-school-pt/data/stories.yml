version: "3.1"

stories:
- story: saudação
  steps:
  - intent: saudar
  - action: utter_ola
- story: carro, dúvidas
  steps:
  - intent: saudar
  - action: utter_ola
  - intent: curso_carro
  - action: utter_curso_carro
  - intent: quanto_custa
  - action: utter_preco_carro
  - intent: quanto_tempo
  - action: utter_duracao_carro
- story: moto, dúvidas
  steps:
  - intent: curso_moto
  - action: utter_curso_moto
  - intent: quanto_tempo
  - action: utter_duracao_moto
  - intent: quanto_custa
  - action: utter_preco_moto
- story: reciclagem, preço
  steps:
  - intent: curso_reciclagem
  - action: utter_curso_reciclagem
  - intent: quanto_custa
  - action: utter_preco_reciclagem
- story: reciclagem, duração
  steps:
  - intent: curso_reciclagem
  - action: utter_curso_reciclagem
  - intent: quanto_tempo
  - action: utter_duracao_reciclagem
- story: matrícula carro
  steps:
  - intent: curso_carro
  - action: utter_curso_carro
  - intent: quero_matricula
  - action: utter_confirmar_matricula
  - intent: sim
  - action: action_matricular_carro
  - action: utter_matricula_feita
- story: matrícula moto
  steps:
  - intent: curso_moto
  - action: utter_curso_moto
  - intent: quero_matricula
  - action: utter_confirmar_matricula
  - intent: sim
  - action: action_matricular_moto
  - action: utter_matricula_feita
- story: desiste da matrícula
  steps:
  - intent: curso_carro
  - action: utter_curso_carro
  - intent: quero_matricula
  - action: utter_confirmar_matricula
  - intent: nao
  - action: utter_sem_matricula
- story: parcelamento
  steps:
  - intent: pode_parcelar
  - action: utter_parcelamento
- story: sem interesse
  steps:
  - intent: nao_tenho_interesse
  - action: utter_sem_interesse
- story: despedida
  steps:
  - intent: despedir
  - action: utter_tchau

rules:
- rule: endereço
  steps:
  - intent: onde_fica
  - action: utter_endereco
- rule: agradecimento
  steps:
  - intent: agradecer
  - action: utter_por_nada
