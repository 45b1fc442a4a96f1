version: "3.1"

# What the generator learns from. It is outside data/, so the bot's policies never see it.
stories:
- story: order 1
  steps:
  - user: "good morning"
  - action: utter_greet
  - user: "a [mocha](drink) for [Anna](name) please"
  - bot: "One mocha for Anna, coming right up. Is that right?"

- story: order 2
  steps:
  - user: "one [chai](drink) for [Ben](name)"
  - bot: "One chai for Ben, coming right up. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "I'm [Carla](name) and I'd like a [chai](drink)"
  - bot: "One chai for Carla, coming right up. Is that right?"

- story: order 3
  steps:
  - user: "can I get a [flat white](drink)? The name is [Dev](name)"
  - bot: "One flat white for Dev, coming right up. Is that right?"

- story: order 4
  steps:
  - user: "this is [Elif](name), one [chai](drink) please"
  - bot: "One chai for Elif, coming right up. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "a [flat white](drink) for [Femi](name) at [9:00](time)"
  - bot: "One flat white for Femi, ready at 9:00. Is that right?"
  - user: "nope"
  - action: utter_ask_again
  - user: "I'm [Greta](name), can I pick up a [latte](drink) at [8:30](time)?"
  - bot: "One latte for Greta, ready at 8:30. Is that right?"

- story: order 5
  steps:
  - user: "good morning"
  - action: utter_greet
  - user: "one [latte](drink) at [10:20](time) for [Hugo](name) please"
  - bot: "One latte for Hugo, ready at 10:20. Is that right?"

- story: order 6
  steps:
  - user: "a [green tea](drink) please"
  - bot: "One green tea, coming right up. Is that right?"
  - user: "correct"
  - action: utter_thanks
  - user: "can I get a [lemonade](drink)?"
  - bot: "One lemonade, coming right up. Is that right?"

- story: order 7
  steps:
  - user: "a [chai](drink) for [Ines](name) please"
  - bot: "One chai for Ines, coming right up. Is that right?"

- story: order 8
  steps:
  - user: "one [cappuccino](drink) for [Jonas](name)"
  - bot: "One cappuccino for Jonas, coming right up. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "I'm [Kira](name) and I'd like a [green tea](drink)"
  - bot: "One green tea for Kira, coming right up. Is that right?"
  - user: "nope"
  - action: utter_ask_again
  - user: "can I get a [lemonade](drink)? The name is [Luis](name)"
  - bot: "One lemonade for Luis, coming right up. Is that right?"

- story: order 9
  steps:
  - user: "this is [Mei](name), one [hot chocolate](drink) please"
  - bot: "One hot chocolate for Mei, coming right up. Is that right?"

- story: order 10
  steps:
  - user: "a [flat white](drink) for [Noor](name) at [11:00](time)"
  - bot: "One flat white for Noor, ready at 11:00. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "I'm [Omar](name), can I pick up a [green tea](drink) at [16:00](time)?"
  - bot: "One green tea for Omar, ready at 16:00. Is that right?"

- story: order 11
  steps:
  - user: "one [mocha](drink) at [11:00](time) for [Pia](name) please"
  - bot: "One mocha for Pia, ready at 11:00. Is that right?"

- story: order 12
  steps:
  - user: "a [cappuccino](drink) please"
  - bot: "One cappuccino, coming right up. Is that right?"
  - user: "nope"
  - action: utter_ask_again
  - user: "can I get a [green tea](drink)?"
  - bot: "One green tea, coming right up. Is that right?"
  - user: "correct"
  - action: utter_thanks
  - user: "a [cappuccino](drink) for [Quinn](name) please"
  - bot: "One cappuccino for Quinn, coming right up. Is that right?"

- story: order 13
  steps:
  - user: "one [lemonade](drink) for [Rosa](name)"
  - bot: "One lemonade for Rosa, coming right up. Is that right?"

- story: order 14
  steps:
  - user: "hello"
  - action: utter_greet
  - user: "I'm [Sam](name) and I'd like a [lemonade](drink)"
  - bot: "One lemonade for Sam, coming right up. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "can I get a [lemonade](drink)? The name is [Tariq](name)"
  - bot: "One lemonade for Tariq, coming right up. Is that right?"

- story: order 15
  steps:
  - user: "hello"
  - action: utter_greet
  - user: "this is [Uma](name), one [flat white](drink) please"
  - bot: "One flat white for Uma, coming right up. Is that right?"

- story: order 16
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "a [cappuccino](drink) for [Vera](name) at [16:00](time)"
  - bot: "One cappuccino for Vera, ready at 16:00. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "I'm [Wim](name), can I pick up a [lemonade](drink) at [10:20](time)?"
  - bot: "One lemonade for Wim, ready at 10:20. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "one [latte](drink) at [11:00](time) for [Yara](name) please"
  - bot: "One latte for Yara, ready at 11:00. Is that right?"

- story: order 17
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "a [lemonade](drink) please"
  - bot: "One lemonade, coming right up. Is that right?"

- story: order 18
  steps:
  - user: "good morning"
  - action: utter_greet
  - user: "can I get a [lemonade](drink)?"
  - bot: "One lemonade, coming right up. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "a [green tea](drink) for [Zoe](name) please"
  - bot: "One green tea for Zoe, coming right up. Is that right?"

- story: order 19
  steps:
  - user: "one [flat white](drink) for [Ada](name)"
  - bot: "One flat white for Ada, coming right up. Is that right?"

- story: order 20
  steps:
  - user: "hello"
  - action: utter_greet
  - user: "I'm [Bruno](name) and I'd like a [green tea](drink)"
  - bot: "One green tea for Bruno, coming right up. Is that right?"
  - user: "correct"
  - action: utter_thanks
  - user: "can I get a [hot chocolate](drink)? The name is [Cleo](name)"
  - bot: "One hot chocolate for Cleo, coming right up. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "this is [Dario](name), one [latte](drink) please"
  - bot: "One latte for Dario, coming right up. Is that right?"

- story: order 21
  steps:
  - user: "good morning"
  - action: utter_greet
  - user: "a [hot chocolate](drink) for [Eva](name) at [16:00](time)"
  - bot: "One hot chocolate for Eva, ready at 16:00. Is that right?"

- story: order 22
  steps:
  - user: "I'm [Finn](name), can I pick up a [chai](drink) at [8:15](time)?"
  - bot: "One chai for Finn, ready at 8:15. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "one [hot chocolate](drink) at [10:20](time) for [Gus](name) please"
  - bot: "One hot chocolate for Gus, ready at 10:20. Is that right?"

- story: order 23
  steps:
  - user: "a [green tea](drink) please"
  - bot: "One green tea, coming right up. Is that right?"

- story: order 24
  steps:
  - user: "can I get a [mocha](drink)?"
  - bot: "One mocha, coming right up. Is that right?"
  - user: "correct"
  - action: utter_thanks
  - user: "a [green tea](drink) for [Hana](name) please"
  - bot: "One green tea for Hana, coming right up. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "one [latte](drink) for [Ivo](name)"
  - bot: "One latte for Ivo, coming right up. Is that right?"

- story: order 25
  steps:
  - user: "I'm [Jade](name) and I'd like a [mocha](drink)"
  - bot: "One mocha for Jade, coming right up. Is that right?"

- story: order 26
  steps:
  - user: "can I get a [green tea](drink)? The name is [Kofi](name)"
  - bot: "One green tea for Kofi, coming right up. Is that right?"
  - user: "correct"
  - action: utter_thanks
  - user: "this is [Lena](name), one [cappuccino](drink) please"
  - bot: "One cappuccino for Lena, coming right up. Is that right?"

- story: order 27
  steps:
  - user: "a [hot chocolate](drink) for [Milo](name) at [9:45](time)"
  - bot: "One hot chocolate for Milo, ready at 9:45. Is that right?"

- story: order 28
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "I'm [Nia](name), can I pick up a [cappuccino](drink) at [11:00](time)?"
  - bot: "One cappuccino for Nia, ready at 11:00. Is that right?"
  - user: "no"
  - action: utter_ask_again
  - user: "one [chai](drink) at [10:20](time) for [Otto](name) please"
  - bot: "One chai for Otto, ready at 10:20. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "a [latte](drink) please"
  - bot: "One latte, coming right up. Is that right?"

- story: order 29
  steps:
  - user: "a [latte](drink) for [Pablo](name) at [8:15](time)"
  - bot: "One latte for Pablo, ready at 8:15. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "a [cappuccino](drink) for [Rita](name) please"
  - bot: "One cappuccino for Rita, coming right up. Is that right?"

- story: order 30
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "I'm [Sven](name), can I pick up a [cappuccino](drink) at [8:30](time)?"
  - bot: "One cappuccino for Sven, ready at 8:30. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "one [green tea](drink) for [Tess](name)"
  - bot: "One green tea for Tess, coming right up. Is that right?"

- story: order 31
  steps:
  - user: "one [mocha](drink) at [9:00](time) for [Ugo](name) please"
  - bot: "One mocha for Ugo, ready at 9:00. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "I'm [Vik](name) and I'd like a [chai](drink)"
  - bot: "One chai for Vik, coming right up. Is that right?"

- story: order 32
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "a [flat white](drink) for [Wanda](name) at [9:45](time)"
  - bot: "One flat white for Wanda, ready at 9:45. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "can I get a [mocha](drink)? The name is [Xena](name)"
  - bot: "One mocha for Xena, coming right up. Is that right?"

- story: order 33
  steps:
  - user: "I'm [Yann](name), can I pick up a [green tea](drink) at [10:20](time)?"
  - bot: "One green tea for Yann, ready at 10:20. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "this is [Zara](name), one [hot chocolate](drink) please"
  - bot: "One hot chocolate for Zara, coming right up. Is that right?"

- story: order 34
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "one [hot chocolate](drink) at [11:00](time) for [Abel](name) please"
  - bot: "One hot chocolate for Abel, ready at 11:00. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "a [latte](drink) for [Bea](name) please"
  - bot: "One latte for Bea, coming right up. Is that right?"

- story: order 35
  steps:
  - user: "a [lemonade](drink) for [Cem](name) at [12:30](time)"
  - bot: "One lemonade for Cem, ready at 12:30. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "one [flat white](drink) for [Dora](name)"
  - bot: "One flat white for Dora, coming right up. Is that right?"

- story: order 36
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "I'm [Emil](name), can I pick up a [chai](drink) at [14:10](time)?"
  - bot: "One chai for Emil, ready at 14:10. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "I'm [Fay](name) and I'd like a [lemonade](drink)"
  - bot: "One lemonade for Fay, coming right up. Is that right?"

- story: order 37
  steps:
  - user: "one [latte](drink) at [15:40](time) for [Gil](name) please"
  - bot: "One latte for Gil, ready at 15:40. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "can I get a [cappuccino](drink)? The name is [Hedy](name)"
  - bot: "One cappuccino for Hedy, coming right up. Is that right?"

- story: order 38
  steps:
  - user: "hi"
  - action: utter_greet
  - user: "a [cappuccino](drink) for [Igor](name) at [16:00](time)"
  - bot: "One cappuccino for Igor, ready at 16:00. Is that right?"
  - user: "yes"
  - action: utter_thanks
  - user: "this is [June](name), one [green tea](drink) please"
  - bot: "One green tea for June, coming right up. Is that right?"
