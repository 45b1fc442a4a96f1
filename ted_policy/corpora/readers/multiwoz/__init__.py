"""MultiWOZ 2.0, 2.1 and 2.2, prepared as in section IV.B of Vlasov et al. (2019)."""
