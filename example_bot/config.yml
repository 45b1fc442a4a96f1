recipe: default.v1
assistant_id: corner-cycles
language: en

importers:
  - name: ted_policy.FastImporter

# Light enough to train in seconds: no neural network and no download.
pipeline:
  - name: WhitespaceTokenizer
  - name: RegexFeaturizer
    case_sensitive: false
  - name: CountVectorsFeaturizer
    max_ngram: 2
  - name: CountVectorsFeaturizer
    analyzer: char_wb
    min_ngram: 3
    max_ngram: 4
  - name: ted_policy.IntentClassifier  # logistic regression
    tol: 0.05
  - name: CRFEntityExtractor
    BILOU_flag: false
    L1_c: 0
    features: [[], [bias, pattern], []]  # the lookup tables and the regex in data/nlu.yml
  - name: EntitySynonymMapper
  - name: FallbackClassifier
    threshold: 0.4

# No MemoizationPolicy: every turn that data/rules.yml does not cover is the transformer's.
policies:
  - name: RulePolicy
  - name: ted_policy.TransformerPolicy
    repair:
      cancel: {intents: [cancel], action: utter_cancelled}
      repeat: {intents: [pardon]}
      resume: {action: utter_back_to_it}
      give_up: {after: 3, action: utter_call_us}
