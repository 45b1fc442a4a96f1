"""The generation results laid out as the paper's Tables 2 to 6, and as learning curves."""

from __future__ import annotations

import io
from typing import Any, Mapping, Sequence

from ted_policy.corpora.dialogue import DEV, TEST
from ted_policy.experiments.generation import published
from ted_policy.experiments.generation.runs import CORPORA, FLOOR, Run
from ted_policy.experiments.reports import Table
from ted_policy.seq2seq.scoring.metrics import AUTHORS, STRICT
from ted_policy.seq2seq.settings import MODELS

Results = Mapping[str, Mapping[str, Any]]  # by the name of the run

NOT_RUN = "not run"
_METRICS = {
    "bleu": "BLEU",
    "per_turn": "Per turn",
    "per_dialogue": "Per dialogue",
    "entity_f1": "Entity F1",
}
_LINES = {"plain": "-", "paper": ":", "luong": "-.", "ours": "--"}
_CONDITIONED = {
    "bleu": "BLEU",
    "entity_f1": "Entity F1",
    "unseen_entity_f1": "With unseen values",
    "unseen_turns": "Such turns",
    "fallbacks": "Fall back",
}
_BUDGET = "* The budget of CPU time stopped this run."
_SCORES = f"The authors' scoring, with the published figure in brackets. {_BUDGET}"
_TIMES = f"Published figures, in brackets, are from a GPU and another vocabulary. {_BUDGET}"


def tables(runs: Sequence[Run], results: Results) -> list[Table]:
    def ordered(*groups: str, corpora: Sequence[str] = tuple(CORPORA)) -> list[Run]:
        chosen = [run for run in runs if run.group in groups and run.corpus in corpora]
        return sorted(chosen, key=_place)

    dstc2 = ordered("floor", "plain", "luong", "paper", corpora=["DSTC2"])
    dstc2 = [run for run in dstc2 if run.label in (FLOOR, *MODELS)]
    m2m = ordered("floor", "plain", "paper", corpora=["sim-R", "sim-M"])
    swept = {_key(run)[1] for run in ordered("heads")}
    heads = ordered("plain", "luong", "heads", corpora=["DSTC2"])
    heads = [run for run in heads if _key(run)[1] in swept]
    ours = ordered("ours")
    everything = ordered("floor", "plain", "luong", "paper", "heads", "ours")
    return [
        _scores("Table 2: DSTC2", dstc2, results, (TEST, DEV)),
        _scores("Table 3: M2M", m2m, results, (TEST,)),
        _convergence("Convergence on M2M", m2m, results),
        _convergence("Table 4: convergence on DSTC2", dstc2, results),
        _convergence("Table 5: convergence by attention heads", heads, results),
        _scores("Table 6: attention heads", heads, results, (TEST, DEV)),
        _scores("With copying", ours, results, (TEST, DEV)),
        _convergence("With copying: convergence", ours, results),
        _conditioned(ordered("conditioned"), results),
        _scores("Strict scoring", everything, results, (TEST,), STRICT),
    ]


def learning_curves(runs: Sequence[Run], results: Results) -> bytes:
    """Return a PNG of dev loss against training time, for the seven models on each corpus."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(15, 4.5), constrained_layout=True)
    for axes, corpus in zip(figure.subplots(1, len(CORPORA)), CORPORA):
        axes.set(title=corpus, xlabel="CPU minutes of training", ylabel="dev loss (nats a word)")
        for run in sorted(runs, key=_place):
            drawn = run.corpus == corpus and run.label in MODELS and run.group in _LINES
            if drawn and run.name in results:
                checks = results[run.name]["training"]["checks"]
                axes.plot(
                    [check["seconds"] / 60 for check in checks],
                    [check["loss"] for check in checks],
                    f"C{list(MODELS).index(run.label)}.{_LINES[run.group]}",
                    label=f"{run.label} ({run.group})",
                )
        if axes.lines:
            axes.legend(fontsize="x-small")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def _scores(
    title: str, runs: Sequence[Run], results: Results, splits: Sequence[str], scoring: str = AUTHORS
) -> Table:
    rows = []
    for split in splits:
        for run in runs:
            result = results.get(run.name)
            ours = [result and _number(result[split][scoring][key], 2) for key in _METRICS]
            theirs = {TEST: published.TEST, DEV: published.DEV}[split] if scoring == AUTHORS else {}
            beam = (result or {}).get("beam_size", "-")
            rows.append([split, *_names(run, result), beam, *_beside(ours, run, theirs)])
    header = ["Split", "Run", "Heads", "Beam", *_METRICS.values()]
    note = _SCORES if scoring == AUTHORS else _BUDGET
    return Table(title, header, rows, note + _signatures(runs, results))


def _conditioned(runs: Sequence[Run], results: Results) -> Table:
    rows = []
    for split in (TEST, DEV):
        for run in runs:
            result = results.get(run.name)
            cells = [
                _number(result[split][STRICT][key], 0 if key == "unseen_turns" else 2)
                if result
                else NOT_RUN
                for key in _CONDITIONED
            ]
            beam = (result or {}).get("beam_size", "-")
            rows.append([split, _names(run, result)[0], beam, *cells])
    note = f"Strict scoring of all replies, those that fall back included. {_BUDGET}"
    header = ["Split", "Run", "Beam", *_CONDITIONED.values()]
    return Table("Told what to say", header, rows, note + _signatures(runs, results))


def _signatures(runs: Sequence[Run], results: Results) -> str:
    found = {results[r.name][TEST][STRICT]["bleu_signature"] for r in runs if r.name in results}
    return "".join(f" BLEU signature: {signature}" for signature in sorted(found))


def _convergence(title: str, runs: Sequence[Run], results: Results) -> Table:
    rows = []
    for run in runs:
        if run.settings:
            result = results.get(run.name)
            digits = {"seconds_to_best": 0, "dev_loss": 3, "epochs": 1, "parameters": 0}
            ours = [result and _number(result["training"][k], n) for k, n in digits.items()]
            cells = _beside(ours, run, published.CONVERGENCE)
            rows.append([*_names(run, result), (result or {}).get("dropout", "-"), *cells])
    header = ["Run", "Heads", "Dropout", "CPU seconds to best", "Dev loss", "Epochs", "Parameters"]
    return Table(title, header, rows, _TIMES)


def _key(run: Run) -> tuple[str, str, int]:
    settings = run.settings or {}
    return run.corpus, settings.get("model", ""), settings.get("heads", 0)


def _place(run: Run) -> tuple[int, bool, int, int]:
    corpus, model, heads = _key(run)
    return list(CORPORA).index(corpus), run.group == "paper", ["", *MODELS].index(model), heads


def _names(run: Run, result: Mapping[str, Any] | None) -> list[object]:
    _, model, heads = _key(run)
    stopped = (result or {}).get("training", {}).get("stopped_by") == "budget"
    return [run.name + " *" * stopped, heads if model and MODELS[model].attends else "-"]


def _beside(ours: Sequence[Any], run: Run, theirs: Mapping[Any, Sequence[float]]) -> list[str]:
    cells = [cell or NOT_RUN for cell in ours]
    if run.group != "ours":
        for column, figure in enumerate(theirs.get(_key(run), ())):
            cells[column] += f" ({figure:g})"
    return cells


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
