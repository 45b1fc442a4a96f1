from dataclasses import fields

import pytest

from ted_policy.experiments.generation import published as generation_published
from ted_policy.experiments.generation import runs as generation_runs
from ted_policy.experiments.generation import tables as generation_tables
from ted_policy.seq2seq.settings import Settings

pytestmark = pytest.mark.slow


def test_a_quick_reproduction_in_two_sittings(run, corpora, tmp_path, scheduler, eagerly):
    command = ["reproduce", "generation", "--corpus", corpora, "--out", tmp_path, "--quick"]
    command += ["--scheduler", scheduler]
    assert "No run matches" in run(*command, "--only", "nothing", status=2)
    first = run(*command, "--only", "sim-R/*", "--json")["results"]
    assert list(first) == [
        "sim-R/floor/nearest-neighbour",
        "sim-R/ours/transformer",
        "sim-R/plain/lstm",
    ]
    assert "not run (38.64)" in (tmp_path / "generation.md").read_text()

    results = run(*command, "--only", "DSTC2/*", "--only", "sim-M/*", "--json")["results"]
    assert (
        len(results) == 9 and results["sim-R/ours/transformer"] == first["sim-R/ours/transformer"]
    )
    trained = results["DSTC2/plain/bilstm-attention"]
    assert trained["dev"]["authors"]["bleu"] == max(trained["dev_bleu_by_beam_size"].values())
    averaged = results["sim-M/plain/lstm"]
    by_seed = [scores["authors"]["per_turn"] for scores in averaged["test_by_seed"].values()]
    assert len(by_seed) == 3
    assert averaged["test"]["authors"]["per_turn"] == pytest.approx(sum(by_seed) / 3)
    chosen = results["sim-R/plain/lstm"]
    losses = chosen["dev_loss_by_dropout"]
    assert len(set(losses.values())) == 2
    assert chosen["training"]["dev_loss"] == losses[str(chosen["dropout"])] == min(losses.values())
    assert "fallbacks" in results["sim-M/conditioned/transformer"]["test"]["strict"]
    markdown = (tmp_path / "generation.md").read_text()
    assert all(f"## Table {n}" in markdown for n in range(2, 7)) and "not run" not in markdown
    assert "BLEU signature: nrefs:1|" in markdown
    assert (tmp_path / "generation-curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_full_experiment_pins_its_settings_and_covers_the_published_rows():
    runs = list(generation_runs.all_runs())
    trained = [run for run in runs if run.settings]
    assert len({run.name for run in runs}) == len(runs)
    assert all(set(run.settings) == {field.name for field in fields(Settings)} for run in trained)
    papers = [(run.corpus, Settings(**run.settings)) for run in trained if run.group != "ours"]
    published = [run for run in trained if run.group == "paper" or run.corpus != "DSTC2"]
    assert all(r.settings["attention"] for r in published if r.label.endswith("-attention"))
    assert {(corpus, s.model, s.heads) for corpus, s in papers} == set(generation_published.TEST)

    scores = dict.fromkeys(["bleu", "per_turn", "per_dialogue", "entity_f1"], 1.0)
    scores["bleu_signature"] = "nrefs:1"
    cut_short = dict.fromkeys(["seconds_to_best", "dev_loss", "epochs", "parameters"], 2)
    result = {split: {"authors": scores, "strict": scores} for split in ("dev", "test")}
    result.update(beam_size=2, training={**cut_short, "stopped_by": "budget"})
    rows = generation_tables.tables(runs, {"DSTC2/plain/transformer": result})[0].rows
    assert ["test", "DSTC2/plain/transformer *", 4, 2, "1.00 (51.83)"] in [row[:5] for row in rows]
