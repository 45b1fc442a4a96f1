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
- intent: order
  examples: |
    - a latte for Anna please
    - one mocha for Ben
    - I'm Carla and I'd like a cappuccino
    - can I get a flat white? The name is Dev
    - this is Elif, one green tea please
    - a hot chocolate for Femi at 9:00
    - can I pick up a lemonade at 12:30?
    - a chai please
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
