"""MultiWOZ 2.0 and 2.1, prepared as in section IV.B of Vlasov et al. (2019)."""
