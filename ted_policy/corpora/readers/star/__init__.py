"""STAR, conversations between people and a human operator (Mosig, Mehri and Kober, 2020)."""
