"""Why a model chose each action: what `ted-policy explain` prints."""
