version: "3.1"

stories:
  # None of these is a training story: they put digressions and corrections in new places.
  - story: rent a mountain bike, asking the way twice
    steps:
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: ask_location
      - action: utter_location
      - action: utter_back_to_it
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: mountain
      - slot_was_set:
          - bike: mountain
      - action: utter_ask_duration
      - intent: ask_location
      - action: utter_location
      - action: utter_back_to_it
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: three digressions in a row
    steps:
      - intent: rent_bike
        entities:
          - bike: mountain
      - slot_was_set:
          - bike: mountain
      - action: utter_ask_duration
      - intent: ask_location
      - action: utter_location
      - action: utter_back_to_it
      - action: utter_ask_duration
      - intent: ask_price
      - action: utter_rental_prices
      - action: utter_ask_duration
      - intent: ask_hours
      - action: utter_hours
      - action: utter_back_to_it
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: why means something else at each question
    steps:
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: ask_why
      - action: utter_why_bike
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: electric
      - slot_was_set:
          - bike: electric
      - action: utter_ask_age
      - intent: ask_why
      - action: utter_why_age
      - action: utter_ask_age
      - intent: affirm
      - action: utter_ask_duration
      - intent: ask_why
      - action: utter_why_duration
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: too young after a digression
    steps:
      - intent: rent_bike
        entities:
          - bike: electric
      - slot_was_set:
          - bike: electric
      - action: utter_ask_age
      - intent: ask_hours
      - action: utter_hours
      - action: utter_back_to_it
      - action: utter_ask_age
      - intent: deny
      - action: utter_too_young
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: city
      - slot_was_set:
          - bike: city
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: a correction after a digression
    steps:
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: mountain
      - slot_was_set:
          - bike: mountain
      - action: utter_ask_duration
      - intent: ask_hours
      - action: utter_hours
      - action: utter_back_to_it
      - action: utter_ask_duration
      - intent: inform
        entities:
          - bike: city
      - slot_was_set:
          - bike: city
      - action: utter_changed
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: ask_location
      - action: utter_location
      - action: utter_back_to_it
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: a correction that changes the branch
    steps:
      - intent: rent_bike
        entities:
          - bike: city
      - slot_was_set:
          - bike: city
      - action: utter_ask_duration
      - intent: inform
        entities:
          - bike: electric
      - slot_was_set:
          - bike: electric
      - action: utter_changed
      - action: utter_ask_age
      - intent: ask_price
      - action: utter_rental_prices
      - action: utter_back_to_it
      - action: utter_ask_age
      - intent: affirm
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: inform
        entities:
          - duration: a week
      - action: utter_changed
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked

  - story: give up after a digression
    steps:
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: ask_hours
      - action: utter_hours
      - action: utter_back_to_it
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: city
      - slot_was_set:
          - bike: city
      - action: utter_ask_duration
      - intent: cancel
      - action: utter_cancelled

  - story: digressions in the form, a correction after it
    steps:
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form
      - intent: ask_location
      - action: utter_location
      - action: utter_back_to_it
      - action: repair_form
      - intent: ask_why
      - action: utter_why_repair
      - action: repair_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_confirm_repair
      - intent: inform
        entities:
          - day: Tuesday
      - action: utter_changed
      - action: utter_confirm_repair
      - intent: affirm
      - action: utter_repair_booked

  - story: two corrections to a repair
    steps:
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_confirm_repair
      - intent: inform
        entities:
          - part: gears
      - action: utter_changed
      - action: utter_confirm_repair
      - intent: ask_hours
      - action: utter_hours
      - action: utter_back_to_it
      - action: utter_confirm_repair
      - intent: inform
        entities:
          - day: Monday
      - action: utter_changed
      - action: utter_confirm_repair
      - intent: affirm
      - action: utter_repair_booked

  - story: the price of each task
    steps:
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: ask_price
      - action: utter_rental_prices
      - action: utter_ask_bike
      - intent: inform
        entities:
          - bike: mountain
      - slot_was_set:
          - bike: mountain
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_confirm_repair
      - intent: ask_price
      - action: utter_repair_prices
      - action: utter_confirm_repair
      - intent: affirm
      - action: utter_repair_booked

  - story: a question first, then give up in the form
    steps:
      - intent: ask_location
      - action: utter_location
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form
      - intent: ask_price
      - action: utter_repair_prices
      - action: repair_form
      - intent: cancel
      - action: action_deactivate_loop
      - active_loop: null
      - action: utter_cancelled

  - story: rules in the middle of a task
    steps:
      - intent: greet
      - action: utter_greet
      - intent: rent_bike
      - action: utter_ask_bike
      - intent: out_of_scope
      - action: utter_rephrase
      - intent: inform
        entities:
          - bike: city
      - slot_was_set:
          - bike: city
      - action: utter_ask_duration
      - intent: inform
        entities:
          - duration: two days
      - action: utter_confirm_rental
      - intent: affirm
      - action: utter_rental_booked
      - intent: thank
      - action: utter_welcome
      - intent: goodbye
      - action: utter_goodbye
