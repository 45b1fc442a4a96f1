# Run these with: ted-policy test
test_cases:
  - test_case: rent a city bike
    steps:
      - user: I want to rent a city bike
      - slot_was_set:
          - bike: city
      - utter: utter_ask_duration
      - user: two days
      - bot: One city bike for two days. Shall I reserve it?
      - user: "yes"
      - utter: utter_rental_booked

  - test_case: an ok after never mind books nothing
    steps:
      - user: I want to rent a city bike
      - user: two days
      - user: never mind
        assertions:
          - bot_uttered:
              utter_name: utter_cancelled
      - user: ok
        assertions:
          - action_not_executed: utter_rental_booked

  - test_case: the form comes back after a side question
    steps:
      - user: my brakes are broken
        assertions:
          - slot_was_set:
              - name: part
          - bot_uttered:
              utter_name: utter_ask_day
      - user: when are you open?
        assertions:
          - action_executed: utter_hours
          - action_executed: repair_form
        assertion_order_enabled: true

  - test_case: an empty message gets a reply
    steps:
      - user: ""
      - utter: utter_rephrase
