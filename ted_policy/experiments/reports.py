"""What every experiment is given, and the JSON and Markdown that it leaves."""

from __future__ import annotations

import os
import platform
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from ted_policy import __version__
from ted_policy.support.files import write_file, write_json
from ted_policy.support.sweeps import Cluster
from ted_policy.support.wording import markdown_table, text_table

_PACKAGES = ("rasa", "tensorflow", "tensorflow-macos", "numpy", "distributed", "sacrebleu")


@dataclass(frozen=True)
class Options:
    """The flags that all experiments share."""

    corpus: Path
    out: Path
    cluster: Cluster = field(default_factory=Cluster)
    quick: bool = False

    @property
    def runs(self) -> Path:
        """The folder of finished runs, for `run_jobs`."""
        return self.out / "runs"


@dataclass(frozen=True)
class Table:
    """A titled table of a report."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class ExperimentReport:
    """An experiment's outcome: `results` is JSON data, and `tables` show it to a reader."""

    experiment: str
    quick: bool
    seeds: Sequence[int]
    results: Any
    tables: Sequence[Table]
    settings: Mapping[str, Any] = field(default_factory=dict)
    plots: Sequence[str] = ()  # names of image files in the output folder

    def document(self) -> dict[str, Any]:
        machine = {"system": platform.system(), "cpu": platform.machine(), "cores": os.cpu_count()}
        return {**asdict(self), "versions": versions(), "machine": machine}

    def text(self) -> str:
        return "\n\n".join(self._sections("", text_table))

    def markdown(self) -> str:
        packages = ", ".join(f"{name} {version}" for name, version in versions().items())
        parts = [
            f"# {self.experiment}",
            *self._sections("## ", markdown_table),
            *(f"![{Path(plot).stem}]({plot})" for plot in self.plots),
            f"Seeds: {', '.join(map(str, self.seeds))}. Versions: {packages}.",
        ]
        return "\n\n".join(parts) + "\n"

    def write(self, folder: Path) -> None:
        """Write `<experiment>.json` and `<experiment>.md`."""
        write_json(folder / f"{self.experiment}.json", self.document())
        write_file(folder / f"{self.experiment}.md", self.markdown())

    def _sections(self, heading: str, draw: Callable[..., str]) -> list[str]:
        parts = ["A quick run: it checks the setup, and its figures mean nothing."] * self.quick
        for table in self.tables:
            parts += [heading + table.title, draw(table.header, table.rows), table.note]
        return [part for part in parts if part]


def versions() -> dict[str, str]:
    found = {"ted-policy": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
