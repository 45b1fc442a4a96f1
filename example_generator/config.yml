recipe: default.v1
assistant_id: coffee-counter
language: en

pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
  - name: LogisticRegressionClassifier

policies:
  - name: RulePolicy
