"""The figures of Saffar Mehrjardi, Trabelsi and Zaiane (2019), arXiv 1909.05246, Tables 2 to 6.

Keys are (corpus, model, attention heads). The paper does not say how many heads the Universal
Transformers of its main tables have: they are filed under the Transformer's 4.
"""

from __future__ import annotations

# BLEU, per-turn accuracy, per-dialogue accuracy, entity F1
TEST = {
    ("DSTC2", "lstm", 1): (5.75, 17.70, 0.0, 5.63),
    ("DSTC2", "lstm-attention", 1): (30.84, 18.08, 0.15, 32.16),
    ("DSTC2", "bilstm", 1): (30.38, 18.04, 0.0, 24.34),
    ("DSTC2", "bilstm-attention", 1): (38.64, 26.04, 0.62, 43.52),
    ("DSTC2", "bilstm-attention", 8): (42.61, 28.18, 0.77, 49.90),
    ("DSTC2", "bilstm-attention", 32): (48.62, 36.46, 1.85, 59.8),
    ("DSTC2", "transformer", 1): (45.90, 36.64, 1.7, 57.55),
    ("DSTC2", "transformer", 4): (51.83, 39.02, 1.7, 64.20),
    ("DSTC2", "transformer", 8): (51.37, 39.45, 3.24, 62.38),
    ("DSTC2", "universal-transformer", 1): (43.02, 31.20, 1.54, 60.10),
    ("DSTC2", "universal-transformer", 4): (44.93, 36.62, 1.08, 57.98),
    ("DSTC2", "universal-transformer", 8): (48.17, 35.76, 2.93, 61.56),
    ("DSTC2", "universal-transformer-act", 1): (34.98, 25.66, 0.46, 51.32),
    ("DSTC2", "universal-transformer-act", 4): (39.40, 30.00, 0.15, 61.49),
    ("DSTC2", "universal-transformer-act", 8): (36.29, 24.97, 0.31, 55.27),
    ("sim-R", "lstm", 1): (6.00, 2.3, 0.0, 7.99),
    ("sim-R", "lstm-attention", 1): (7.9, 1.84, 0.0, 16.77),
    ("sim-R", "bilstm", 1): (8.15, 1.8, 0.0, 19.61),
    ("sim-R", "bilstm-attention", 1): (8.3, 0.97, 0.0, 24.12),
    ("sim-R", "transformer", 4): (10.28, 1.76, 0.0, 36.92),
    ("sim-R", "universal-transformer", 4): (9.15, 1.88, 0.0, 25.44),
    ("sim-R", "universal-transformer-act", 4): (8.54, 1.43, 0.0, 23.12),
    ("sim-M", "lstm", 1): (7.7, 3.36, 0.0, 31.07),
    ("sim-M", "lstm-attention", 1): (8.3, 3.27, 0.0, 31.18),
    ("sim-M", "bilstm", 1): (9.6, 2.09, 0.0, 28.09),
    ("sim-M", "bilstm-attention", 1): (10.62, 2.54, 0.0, 32.43),
    ("sim-M", "transformer", 4): (11.95, 2.36, 0.0, 39.89),
    ("sim-M", "universal-transformer", 4): (10.87, 3.15, 0.0, 34.15),
    ("sim-M", "universal-transformer-act", 4): (10.48, 2.46, 0.0, 32.76),
}

DEV = {
    ("DSTC2", "lstm", 1): (16.13, 10.33, 0.0, 6.54),
    ("DSTC2", "lstm-attention", 1): (31.05, 18.68, 0.31, 32.59),
    ("DSTC2", "bilstm", 1): (30.92, 19.07, 0.31, 25.91),
    ("DSTC2", "bilstm-attention", 1): (39.12, 27.28, 0.96, 44.15),
    ("DSTC2", "bilstm-attention", 8): (42.78, 28.36, 0.31, 50.05),
    ("DSTC2", "bilstm-attention", 32): (49.36, 38.24, 0.61, 61.26),
    ("DSTC2", "transformer", 1): (47.86, 38.33, 1.85, 60.37),
    ("DSTC2", "transformer", 4): (54.18, 41.09, 0.62, 66.02),
    ("DSTC2", "transformer", 8): (51.54, 39.42, 1.54, 63.56),
    ("DSTC2", "universal-transformer", 1): (43.01, 32.12, 1.58, 60.42),
    ("DSTC2", "universal-transformer", 4): (47.95, 39.01, 0.31, 61.27),
    ("DSTC2", "universal-transformer", 8): (47.89, 35.57, 1.23, 61.33),
    ("DSTC2", "universal-transformer-act", 1): (35.74, 26.46, 0.31, 52.71),
    ("DSTC2", "universal-transformer-act", 4): (39.27, 29.30, 0.31, 62.50),
    ("DSTC2", "universal-transformer-act", 8): (38.95, 27.10, 0.31, 57.02),
}

# Seconds to convergence on the authors' GPU, dev loss
CONVERGENCE = {
    ("DSTC2", "lstm", 1): (1100, 0.89),
    ("DSTC2", "lstm-attention", 1): (1305, 0.62),
    ("DSTC2", "bilstm", 1): (1865, 0.60),
    ("DSTC2", "bilstm-attention", 1): (2120, 0.49),
    ("DSTC2", "bilstm-attention", 8): (3530, 0.44),
    ("DSTC2", "bilstm-attention", 32): (7320, 0.36),
    ("DSTC2", "transformer", 1): (375, 0.33),
    ("DSTC2", "transformer", 4): (612, 0.31),
    ("DSTC2", "transformer", 8): (476, 0.31),
    ("DSTC2", "universal-transformer", 4): (1939, 0.36),
    ("DSTC2", "universal-transformer-act", 4): (665, 0.33),
}
