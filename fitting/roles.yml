# Model-labelled roles of intents. An intent that is not listed is a request.
air-quality:
  answer: [refine_measurand, refine_station]
  leaving: [goodbye]
assistant-zh:
  answer: [affirm, info_address, info_date]
  refusal: [deny]
  leaving: [goodbye, stop]
booking-it:
  answer: [affirm, inform_booking_form]
  refusal: [deny]
  leaving: [goodbye, stop]
bzu-library:
  answer: [affirm_en, affirm_ar]
  refusal: [deny_en, deny_ar]
  leaving: [goodbye_en, goodbye_ar, stop_en, stop_ar]
clinic:
  answer: [affirm]
  refusal: [deny]
  leaving: [goodbye, human_handoff]
cogrob:
  answer: [affirm]
  refusal: [deny]
  leaving: [goodbye]
covid-travel:
  answer: [ac_sum, ac_sum_vac, choose_vaccine]
  leaving: [goodbye]
covobot:
  answer: [get_states, affirm]
  refusal: [deny, deny_thanks]
  leaving: [goodbye]
f1-stats:
  answer: [affirm]
  refusal: [deny]
  leaving: [goodbye, stop]
gus:
  answer: [inform_number, affirm, explain]
  refusal: [deny]
  leaving: [bye, human_handoff, canthelp]
imaker:
  answer: [SERVICES, CHATBOTS, Networks, DEVELOPMENT, TRAINING, REFERENCES, CONTACT, BLOG, English, French, Arabic, affirm, okay]
  refusal: [deny, later]
  leaving: [goodbye, contact_human_agent]
insurance-callback:
  answer: [intent_肯定]
  refusal: [intent_否定, intent_打错了]
  leaving: [intent_繁忙]
internship:
  answer: [affirm, acknowledge, more_questions]
  refusal: [deny, no_questions]
  leaving: [goodbye, reset_form]
kisan-awaz:
  answer: [telling_city, telling_day]
  leaving: [goodbye]
linc-restaurant:
  answer: [affirm, inform, inform_menu_pref, inform_issue_urgency, explain]
  refusal: [deny]
  leaving: [goodbye, human_handoff, stop]
loans-vi:
  answer: [affirm, inform, trigger_handoff, change_person, change_telephone_number, change_id_card, change_amount_of_money]
  refusal: [deny]
  leaving: [interrupt_loan, not_interest, goodbye, human_handoff]
makecents:
  leaving: [goodbye, cancel]
massimo:
  answer: [affirm, store, platforms, screenshots, trailer, ratings]
  refusal: [deny]
  leaving: [stop, goodbye]
olivia:
  answer: [affirm]
  refusal: [deny, nothing]
  leaving: [goodbye]
omdena:
  refusal: [deny]
  leaving: [goodbye]
pizza:
  answer: [response_positive, order_delivery, order_take_home, explain, item_change, item_change_request_without_entity, delivery_change, delivery_change_request_without_entity, time_change, time_change_request_without_entity, client_address]
  refusal: [response_negative]
  leaving: [goodbye, stop_order, nevermind, restart]
polimata:
  answer: [inform, ask_for_more, ask_how_get_in, ask_contact, ask_when_to_start, ask_require, ask_docs]
  leaving: [goodbye, ask_reset]
price-negotiator:
  answer: [touring, road, mountain, belts, ties, caps, vintage, casual, formal, accept, discount_offer, offer, last, affirm]
  refusal: [no_negotiation, refuse, deny]
  leaving: [goodbye]
shopping-list:
  answer: [inform]
  leaving: [goodbye]
tfg:
  answer: [affirm, answer_division, elegir_division_sueltas, elegir_dificultad, elegir_numero_ejercicios, elegir_division_enunciados, elegir_dificultad_enunciados, elegir_numero_ejercicios_enunciados, elegir_division_sola_cifra, elegir_division_dos_cifras, elegir_division_decimales, elegir_division_residuo]
  refusal: [deny]
  leaving: [goodbye]
todo-list:
  answer: [affirm, inform_person]
  refusal: [deny]
  leaving: [goodbye]
trollbot:
  answer: [agreement]
  refusal: [disagreement]
  leaving: [restart_conversation, closing]
asked-twice-echo:
  answer: [give_subject]
  leaving: [bye]
buttons:
  answer: [pick, give_street, give_details]
cannot-decline:
  answer: [affirm]
  refusal: [deny]
correct-a-value:
  answer: [inform, affirm, give_city]
  refusal: [deny]
correction-after-form:
  answer: [affirm]
  refusal: [deny]
entity-values: {}
failed-action:
  answer: [affirm]
failed-login-goes-on:
  answer: [ja]
fallback-by-another-name:
  answer: [affirm]
  refusal: [deny]
fallback-twice:
  answer: [affirm]
  refusal: [deny]
faq-rule-in-form-silence: {}
faq-shown-in-a-form:
  answer: [affirm]
  refusal: [deny]
followup-hidden-question:
  answer: ["yes"]
  refusal: ["no"]
form-gives-up:
  answer: [affirm]
  refusal: [deny]
form-not-resumed:
  leaving: [stop]
form-then-story:
  answer: ["yes"]
  refusal: ["no"]
fragment-stories:
  answer: [affirm]
  refusal: [deny]
hold-on-in-form:
  answer: [i_am_back]
  leaving: [goodbye]
just-set-slot-ignored: {}
left-over-slots:
  answer: [affirm]
logout-logs-in: {}
long-stories:
  leaving: [bye]
looked-up-slot-ignored:
  answer: [inform]
main-task-behind-greeting:
  answer: [set_language, affirm]
  refusal: [deny]
mapping-with-intent:
  answer: [inform]
menu-es:
  answer: [opcion, volver]
mistyped-entity:
  answer: [vehicle, fuel, job, affirm]
  refusal: [deny]
never-mind-then-ok:
  answer: [affirm]
  refusal: [deny]
  leaving: [human, goodbye, stop]
ok-after-leaving-de:
  answer: [ja]
  refusal: [nein]
  leaving: [verabschiedung, mitarbeiter, abbrechen]
one-conflict: {}
optional-entity:
  answer: [inform]
pause-and-resume:
  answer: [affirm, inform]
  refusal: [deny]
  leaving: [human]
povtori-ru:
  answer: [сообщить, да]
  refusal: [нет]
  leaving: [до_свидания]
priority-above-rules:
  answer: [affirm]
  refusal: [deny]
question-in-custom:
  answer: [affirm]
  refusal: [deny]
questionnaire:
  answer: [give_name, give_town, give_sport]
refusal-by-name:
  answer: [affirm]
  refusal: [deny, negar, nein, decline, reject, no_thanks, user_deny]
  leaving: [cancel_request]
reminders-and-rejections:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [goodbye, stop]
request-during-shared-form: {}
rewinding-faq:
  answer: [affirm]
  refusal: [deny]
rule-asks-story-answers:
  answer: [pick_booking]
rule-hands-over:
  answer: ["yes"]
  refusal: ["no"]
second-miss-escalates:
  refusal: [deny]
  leaving: [goodbye]
six-questions:
  answer: [affirm]
  refusal: [deny]
story-opens-with-session-start:
  answer: [inform]
stray-yes:
  answer: [affirm]
  refusal: [deny]
strict-beside-memoization:
  answer: [affirm]
  refusal: [deny]
strict-confirmation-en:
  answer: [affirm]
  refusal: [deny]
  leaving: [goodbye, human_handoff, cancel]
strict-dead-end:
  answer: [affirm]
  refusal: [deny]
task-not-resumed:
  answer: [affirm, inform, deliver, pickup]
  refusal: [deny]
topic-follow-up:
  answer: [how_much, what_age]
  leaving: [goodbye]
two-intents-at-once:
  answer: [affirm, affirm+balance]
  refusal: [deny, deny+statement, deny+goodbye]
  leaving: [goodbye]
unmarked-question:
  answer: [affirm]
  refusal: [deny]
value-missing-none:
  answer: [angabe, ja]
  refusal: [nein]
zhuanzhang-zh:
  answer: [告知, 同意]
  refusal: [拒绝]
by-default:
  answer: ["yes", inform]
  refusal: ["no"]
by-keys:
  answer: ["yes", inform]
  refusal: ["no"]
requires:
  answer: ["yes"]
  refusal: ["no"]
redp:
  answer: [inform, explain, did_that_work, affirm, correct]
sara:
  answer: [feedback, enter_data, affirm, explain]
  refusal: [deny]
  leaving: [human_handoff, bye, canthelp]
financial-demo:
  answer: [affirm, trigger_handoff]
  refusal: [deny]
  leaving: [goodbye, human_handoff]
helpdesk-assistant:
  answer: [trigger_handoff]
  refusal: [deny]
  leaving: [goodbye, human_handoff]
perfectfit-checkpoints:
  answer: [oke, confirm]
  refusal: [deny]
admissions-vi:
  leaving: [bye]
tais-pt:
  answer: [afirmar, diga_mais, lei_rouanet_valor_maximo_pessoa_fisica, lei_rouanet_valor_maximo_pessoa_juridica, lei_rouanet_valor_maximo_geral]
  refusal: [negar, negar_despedir]
  leaving: [despedir]
courier-zh:
  answer: [inform, affirm, is_ok, is_ok_urge, is_ok_thanks, affirm_to_contact, has_contacted, provided_phone, is_sender, is_receiver, confirm_whose_phone, when_to_contact]
  refusal: [deny, no_other_questions, do_not_provide_phone, has_no_express_id, not_accept_apology]
  leaving: [byebye, input_servicer, predict_call_end]
allotment-society-en:
  answer: [affirm]
  refusal: [deny]
  leaving: [forget_it, talk_to_secretary, goodbye]
blood-donor-pl:
  answer: [tak]
  refusal: [nie]
  leaving: [rezygnuje, pozegnanie]
canteen-card-pt:
  answer: [indicar_valor, confirmar, dar_nota]
  refusal: [recusar]
  leaving: [cancelar, adeus]
chimney-sweep-de:
  answer: [auswahl, ja, zum_hauptmenue]
  refusal: [nein]
  leaving: [tschuess]
dishwasher-repair-en:
  answer: [yep]
  refusal: [nope]
  leaving: [farewell, live_agent, wont_pay]
driving-school-pt:
  answer: [quanto_custa, quanto_tempo, quero_matricula, sim]
  refusal: [nao]
  leaving: [nao_tenho_interesse, despedir]
firewood-delivery-de:
  answer: [inform, confirm]
  refusal: [reject]
  leaving: [abort, bye]
instrument-rental-fr:
  answer: [how_much, is_it_delivered, choose, accept]
  refusal: [decline]
  leaving: [see_you, not_now, speak_to_luthier]
laundry-pickup-fr:
  answer: [preciser, oui]
  refusal: [non]
  leaving: [laisser_tomber, au_revoir]
marina-berths-en:
  answer: [boat_length, agree]
  refusal: [disagree]
  leaving: [get_dockmaster, signing_off]
optician-de:
  answer: [affirm]
  refusal: [deny]
  leaving: [bye]
pension-fund-de:
  answer: [ja]
  refusal: [nein]
  leaving: [tschuess]
sailing-school-nl:
  answer: [ja, ja+kleding, ja+route]
  refusal: [nee, nee+doei]
  leaving: [doei]
skip-hire-en:
  answer: [affirm, inform, ready]
  refusal: [deny]
  leaving: [stop, goodbye]
solar-panels-nl:
  answer: [klopt]
  refusal: [klopt_niet]
  leaving: [dag, stoppen]
storage-units-en:
  answer: [confirm, provide, back]
  refusal: [decline]
  leaving: [never_mind, bye]
theatre-pt:
  answer: [affirm, affirm+ask_address, inform]
  refusal: [deny]
  leaving: [goodbye]
toll-tag-pt:
  answer: [sim]
  refusal: [nao]
  leaving: [desistir, despedir]
veterinarian-fr:
  answer: [oui]
  refusal: [non]
  leaving: [au_revoir, annuler]
wine-club-fr:
  answer: [affirm, affirm+shipping]
  refusal: [deny, deny+shipping]
  leaving: [goodbye, thanks+goodbye]
scripted-bank:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [stop, bye]
scripted-clinic:
  answer: [inform, affirm, ask_why, ask_cost]
  refusal: [deny]
  leaving: [stop, bye]
scripted-restaurant:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [stop, bye]
scripted-shop:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [bye]
scripted-support:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [human, bye]
scripted-travel:
  answer: [inform, affirm]
  refusal: [deny]
  leaving: [stop, bye]
