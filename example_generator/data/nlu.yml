version: "3.1"

nlu:
- intent: greet
  examples: |
    - hi
    - hello
    - hey
    - hi there
    - hello there
    - good morning
    - good evening
- intent: order
  examples: |
    - a [latte](drink) for [Anna](name) please
    - one [mocha](drink) for [Ben](name)
    - I'm [Carla](name) and I'd like a [cappuccino](drink)
    - can I get a [flat white](drink)? The name is [Dev](name)
    - this is [Elif](name), one [green tea](drink) please
    - a [hot chocolate](drink) for [Femi](name) at [9:00](time)
    - can I pick up a [lemonade](drink) at [12:30](time)?
    - a [chai](drink) please
    - make it a [mocha](drink)
    - make it [10:15](time) instead
    - a [latte](drink), I'm in a hurry
- intent: affirm
  examples: |
    - yes
    - yes thanks
    - yes that's right
    - right
    - correct
- intent: deny
  examples: |
    - no
    - no sorry
    - no that's wrong
    - wrong
    - nope

- regex: drink
  examples: |
    - (?i:latte|mocha|cappuccino|flat white|green tea|hot chocolate|lemonade|chai|cortado)
- regex: name
  examples: |
    - (?:(?<=for )|(?<=I'm )|(?<=is ))[A-Z][\w'-]+
- regex: time
  examples: |
    - \d?\d:\d\d
