"""Conversations that took place, read from tracker stores and logs. Start at `reader`."""
