import json

from ted_policy.cli.main import main
from tests.conftest import ROOT

DATA = ROOT / "data"


def reproduce(name, corpus, out, *flags):
    arguments = ["reproduce", name, "--corpus", str(corpus), "--out", str(out), "--quick", *flags]
    assert main(arguments) == 0
    return json.loads((out / f"{name}.json").read_text())
