version: "3.1"

intents:
- saudar
- curso_carro
- quanto_custa
- quanto_tempo
- curso_moto
- curso_reciclagem
- quero_matricula
- sim
- nao
- pode_parcelar
- nao_tenho_interesse
- despedir
- onde_fica
- agradecer

actions:
- action_matricular_carro
- action_matricular_moto

responses:
  utter_ola:
  - text: "Olá! Aqui é a Autoescola Sinal Verde."
  utter_curso_carro:
  - text: "O curso de carro tem aulas teóricas e vinte aulas práticas."
  utter_curso_moto:
  - text: "O curso de moto é feito na nossa pista fechada."
  utter_curso_reciclagem:
  - text: "A reciclagem é para quem teve a carteira suspensa."
  utter_preco_carro:
  - text: "O curso de carro sai por 2.400 reais."
  utter_preco_moto:
  - text: "O curso de moto sai por 1.700 reais."
  utter_preco_reciclagem:
  - text: "A reciclagem sai por 350 reais."
  utter_duracao_carro:
  - text: "Leva cerca de três meses."
  utter_duracao_moto:
  - text: "Leva cerca de dois meses."
  utter_duracao_reciclagem:
  - text: "São trinta horas, em duas semanas."
  utter_confirmar_matricula:
  - text: "Posso fazer sua matrícula e emitir o boleto?"
  utter_matricula_feita:
  - text: "Matrícula feita. O boleto vai por e-mail."
  utter_sem_matricula:
  - text: "Tudo bem, fica para depois."
  utter_endereco:
  - text: "Estamos na Rua das Palmeiras, 80."
  utter_parcelamento:
  - text: "Parcelamos qualquer curso em até dez vezes."
  utter_sem_interesse:
  - text: "Entendido, não vou insistir."
  utter_por_nada:
  - text: "Por nada!"
  utter_tchau:
  - text: "Até logo!"
  utter_default:
  - text: "Desculpe, não entendi."
