version: "3.1"

# Wordings for the generator, beyond the variations in the domain. A `bot:` text starts with the
# name of its response. The file is outside data/, so the bot's policies never see it.
stories:
- story: a drink, then a name, then a time
  steps:
  - user: "good morning"
  - bot: "utter_greet: Good morning! What can I get you?"
  - user: "a [chai](drink) please"
  - action: utter_confirm_order
  - user: "it is for [Anna](name)"
  - bot: "utter_confirm_order: One chai for Anna, coming right up. Is that right?"
  - user: "can I pick it up at [9:00](time)?"
  - bot: "utter_confirm_order: One chai for Anna, ready at 9:00. Is that right?"
  - user: "yes"
  - bot: "utter_thanks: Thank you, Anna. See you at 9:00!"

- story: everything at once
  steps:
  - user: "hello"
  - action: utter_greet
  - user: "a [flat white](drink) for [Femi](name) at [8:30](time)"
  - bot: "utter_confirm_order: One flat white for Femi, ready at 8:30. Is that right?"
  - user: "no"
  - bot: "utter_ask_again: Sorry, Femi. What should I change?"
  - user: "make it a [latte](drink)"
  - bot: "utter_confirm_order: Changed: one latte for Femi, ready at 8:30. Is that right?"
  - user: "yes thanks"
  - bot: "utter_thanks: Thank you, Femi. See you at 8:30!"

- story: no time
  steps:
  - user: "good evening"
  - bot: "utter_greet: Good evening! What can I get you?"
  - user: "I'm [Carla](name) and I'd like a [cappuccino](drink)"
  - bot: "utter_confirm_order: One cappuccino for Carla, coming right up. Is that right?"
  - user: "nope"
  - bot: "utter_ask_again: Sorry, Carla. What should I change?"
  - user: "make it a [mocha](drink)"
  - bot: "utter_confirm_order: Changed: one mocha for Carla, coming right up. Is that right?"
  - user: "correct"
  - bot: "utter_thanks: Thank you, Carla. Anything else?"

- story: no name
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "can I get a [lemonade](drink) at [12:30](time)?"
  - bot: "utter_confirm_order: One lemonade, ready at 12:30. Is that right?"
  - user: "no sorry"
  - action: utter_ask_again
  - user: "make it [13:00](time) instead"
  - bot: "utter_confirm_order: Changed: one lemonade, ready at 13:00. Is that right?"
  - user: "right"
  - bot: "utter_thanks: Thank you. See you at 13:00!"

- story: only a drink
  steps:
  - user: "one [green tea](drink)"
  - action: utter_confirm_order
  - user: "wrong"
  - action: utter_ask_again
  - user: "make it a [hot chocolate](drink)"
  - bot: "utter_confirm_order: Changed: one hot chocolate. Is that right?"
  - user: "yes"
  - action: utter_thanks

- story: no drink yet
  steps:
  - user: "hi there"
  - action: utter_greet
  - user: "something for [Dev](name) please"
  - bot: "utter_confirm_order: I did not catch the drink, Dev. Which would you like?"
  - user: "a [mocha](drink) at [16:00](time)"
  - bot: "utter_confirm_order: One mocha for Dev, ready at 16:00. Is that right?"

- story: a time, but no drink yet
  steps:
  - user: "can I pick one up at [11:00](time)?"
  - bot: "utter_confirm_order: I did not catch the drink for 11:00. Which would you like?"
  - user: "it is for [Greta](name)"
  - bot: "utter_confirm_order: I did not catch the drink for Greta at 11:00. Which would you like?"
