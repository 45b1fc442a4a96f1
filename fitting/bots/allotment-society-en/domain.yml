version: "3.1"

intents:
- greet
- surrender_plot
- affirm
- deny
- order_manure
- thanks
- ask_work_party
- ask_bonfires
- ask_sheds
- forget_it
- talk_to_secretary
- goodbye
- ask_water

actions:
- action_release_plot
- action_order_manure
- action_add_volunteer
- action_notify_secretary

responses:
  utter_greet:
  - text: "Hello from the Marl Lane allotments."
  utter_confirm_surrender:
  - text: "Your plot will go to the next person on the list. Do you really want to give it up?"
  utter_plot_surrendered:
  - text: "The plot is released. Please hand in your gate key."
  utter_plot_kept:
  - text: "Good, the plot stays yours."
  utter_confirm_manure:
  - text: "A trailer of manure is 28 pounds, added to your rent. Shall I order one?"
  utter_manure_ordered:
  - text: "It will be tipped by your plot on Saturday."
  utter_no_manure:
  - text: "No manure this time."
  utter_offer_work_party:
  - text: "The next work party is on the first Sunday of the month. Can you come?"
  utter_work_party_noted:
  - text: "Lovely. Bring gloves."
  utter_maybe_next_month:
  - text: "Perhaps next month."
  utter_bonfires:
  - text: "Bonfires are allowed from November to February, after dusk."
  utter_water:
  - text: "The taps are on from April to October."
  utter_sheds:
  - text: "Sheds may be up to six feet by eight."
  utter_dropped:
  - text: "All right, I have left everything as it was."
  utter_passing_on:
  - text: "I am passing you to the site secretary."
  utter_welcome:
  - text: "Glad to help."
  utter_goodbye:
  - text: "Happy digging."
  utter_default:
  - text: "Sorry, I did not follow that."
