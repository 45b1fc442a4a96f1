version: "3.1"

# Only what never depends on the conversation so far. The rest is learned from stories.yml.
rules:
  - rule: greet
    steps:
      - intent: greet
      - action: utter_greet

  - rule: say goodbye
    steps:
      - intent: goodbye
      - action: utter_goodbye

  - rule: accept thanks
    steps:
      - intent: thank
      - action: utter_welcome

  - rule: fall back on a message that was not understood
    steps:
      - or:
          - intent: nlu_fallback
          - intent: out_of_scope
      - action: utter_rephrase

  - rule: open the repair form
    steps:
      - intent: book_repair
      - action: repair_form
      - active_loop: repair_form

  - rule: submit the repair form
    condition:
      - active_loop: repair_form
    steps:
      - action: repair_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_confirm_repair
