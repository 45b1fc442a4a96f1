recipe: default.v1
assistant_id: coffee-counter
language: en

pipeline:
  - name: WhitespaceTokenizer
  - name: RegexEntityExtractor
    case_sensitive: true
  - name: CountVectorsFeaturizer
  - name: LogisticRegressionClassifier

policies:
  - name: RulePolicy
