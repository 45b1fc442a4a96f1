"""The three ways to read a dialogue: a transformer, an LSTM and REDP."""
