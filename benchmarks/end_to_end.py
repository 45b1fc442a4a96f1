"""A pass over end-to-end stories, beside stock TED: `python -m benchmarks.end_to_end`.

Stock takes over five minutes for its first pass.
"""

from __future__ import annotations

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from benchmarks.common import CORPORA, new_parser, parse_with_names
from benchmarks.policy_rows import seconds_per_pass
from benchmarks.policy_runs import OURS, STOCK, Run
from ted_policy.corpora import convert
from ted_policy.evaluation.configs import read_config
from ted_policy.evaluation.rasa_logs import quiet_rasa
from ted_policy.evaluation.training_runs import TrainingJob, train_bot
from ted_policy.tables import markdown_table

POLICIES = {
    "ours": (OURS, {}),
    "stock": (STOCK, {"epochs": 3, "constrain_similarities": True}),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser("end_to_end", __doc__)
    stories = CORPORA / "multiwoz" / "ted-paper-split" / "e2e"
    parser.add_argument("--stories", type=Path, default=stories, help="in Rasa 1's Markdown")
    arguments = parse_with_names(parser, POLICIES, argv)
    quiet_rasa()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bot, archive = Path(scratch, "bot"), Path(scratch, "model.tar.gz")
        convert("markdown", arguments.stories, bot, "e2e")
        config = read_config(bot / "config.yml").settings
        job = TrainingJob(bot, bot / "domain.yml", bot / "data", {}, augmentation=0, with_nlu=True)
        for policy, keys in map(POLICIES.__getitem__, arguments.names):
            run, policies = Run("e2e", policy), [{"name": policy, "max_history": 10, **keys}]
            cost = train_bot(replace(job, config={**config, "policies": policies}), archive)
            a_pass = seconds_per_pass(run, archive, bot)
            whole = cost.component_seconds[run.class_name]
            rows.append([policy, f"{a_pass:.2f}", f"{whole:.1f}", round(cost.peak_megabytes)])
    print(markdown_table(["Policy", "Seconds a pass", "Seconds in all", "Peak MB"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
