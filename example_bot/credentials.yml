# Opens the REST channel of `rasa run`, at /webhooks/rest/webhook.
rest:
