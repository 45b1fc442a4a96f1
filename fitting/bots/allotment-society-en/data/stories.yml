version: "3.1"

stories:
- story: hello
  steps:
  - intent: greet
  - action: utter_greet
- story: give up the plot
  steps:
  - intent: greet
  - action: utter_greet
  - intent: surrender_plot
  - action: utter_confirm_surrender
  - intent: affirm
  - action: action_release_plot
  - action: utter_plot_surrendered
- story: keep the plot
  steps:
  - intent: surrender_plot
  - action: utter_confirm_surrender
  - intent: deny
  - action: utter_plot_kept
- story: manure
  steps:
  - intent: order_manure
  - action: utter_confirm_manure
  - intent: affirm
  - action: action_order_manure
  - action: utter_manure_ordered
  - intent: thanks
  - action: utter_welcome
- story: no manure
  steps:
  - intent: order_manure
  - action: utter_confirm_manure
  - intent: deny
  - action: utter_no_manure
- story: work party
  steps:
  - intent: ask_work_party
  - action: utter_offer_work_party
  - intent: affirm
  - action: action_add_volunteer
  - action: utter_work_party_noted
- story: busy on work party day
  steps:
  - intent: ask_work_party
  - action: utter_offer_work_party
  - intent: deny
  - action: utter_maybe_next_month
- story: bonfires
  steps:
  - intent: ask_bonfires
  - action: utter_bonfires
- story: sheds
  steps:
  - intent: ask_sheds
  - action: utter_sheds
- story: forget it
  steps:
  - intent: forget_it
  - action: utter_dropped
- story: secretary
  steps:
  - intent: talk_to_secretary
  - action: utter_passing_on
  - action: action_notify_secretary
- story: thanks
  steps:
  - intent: thanks
  - action: utter_welcome
- story: bye
  steps:
  - intent: goodbye
  - action: utter_goodbye

rules:
- rule: water
  steps:
  - intent: ask_water
  - action: utter_water
