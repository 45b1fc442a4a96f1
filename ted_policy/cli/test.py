"""`ted-policy test`: play test cases through the whole live bot."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

from ted_policy.cli.flags import add_command, add_model_flag, existing, find_archive
from ted_policy.cli.output import add_all_flag, add_json_flag, print_json, printable, shortened
from ted_policy.errors import InputError, nearest
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.files import write_file
from ted_policy.support.wording import counted

if TYPE_CHECKING:
    from ted_policy.tools.testing.cases import Case


def add_parser(commands: Any) -> None:
    summary = "play test cases through the whole bot: NLU, policies, forms and slot mappings"
    parser = add_command(commands, "test", summary, "A failure gives the exit status 1.")
    parser.add_argument(
        "paths",
        nargs="*",
        default=["tests"],
        metavar="PATH",
        help="a file or folder of test cases, or PATH::NAME for one case (default: tests)",
    )
    add_model_flag(parser)
    parser.add_argument(
        "--endpoints",
        type=Path,
        metavar="FILE",
        help="let cases without stubs call this file's action server (default: call none)",
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML here")
    add_all_flag(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    archive = find_archive(arguments.model)
    if arguments.junit and arguments.junit.suffix.lower() != ".xml":
        raise InputError(f"{arguments.junit}: --junit takes the file to write, such as tests.xml.")
    quiet_rasa()
    from rasa.utils.endpoints import EndpointConfig

    from ted_policy.tools.stores.endpoints import read_action_server

    cases, server = _chosen_cases(arguments.paths), None
    if arguments.endpoints:
        server = EndpointConfig(**read_action_server(existing(arguments.endpoints, "--endpoints")))

    from ted_policy.rasa_io.archives import load_model
    from ted_policy.rasa_io.nlu import Nlu
    from ted_policy.tools.testing.running import run_cases
    from ted_policy.tools.testing.writing import failure_lines, junit_xml

    results = run_cases(load_model(archive), Nlu(archive), cases, server)
    failed = [result for result in results if result.failure]
    if arguments.junit:
        write_file(arguments.junit, junit_xml(results))
    if arguments.json:
        totals = {"passed": len(results) - len(failed), "failed": len(failed)}
        print_json({"model": str(archive), **totals, "cases": [r.to_json() for r in results]})
    else:
        shown, more = shortened(failed, arguments.all)
        for result in shown:
            print("\n".join(map(printable, failure_lines(result))), end="\n\n")
        passed = f"{len(results) - len(failed)} of {counted(len(results), 'test case')} passed"
        print(f"{more}\n{passed}, with {archive}.".lstrip())
    return 1 if failed else 0


def _chosen_cases(targets: Sequence[str]) -> list[Case]:
    from ted_policy.tools.testing.reading import read_cases

    chosen = {}
    for target in targets:
        path, _, name = target.partition("::")
        cases = read_cases([existing(Path(path), "another PATH")])
        if not cases:
            raise InputError(
                f"{path}: has no test cases. They go in a .yml file, under the key 'test_cases:'. "
                "For test stories, run `ted-policy evaluate`."
            )
        names = [case.name for case in cases]
        if name and name not in names:
            raise InputError(
                f"{path}: has no test case '{name}'. Did you mean '{nearest(name, names)}'?"
            )
        chosen.update({(case.place, case.name): case for case in cases if name in ("", case.name)})
    return list(chosen.values())
