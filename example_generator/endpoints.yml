nlg:
  type: ted_policy.ResponseGenerator
  model: models/generator
  responses: ["utter_*"]
