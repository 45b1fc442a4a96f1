"""`rasa run` under load, and with its model swapped again and again: `python -m benchmarks.server`.

The server listens on the loopback address. Messages are intents, so NLU takes no time.
Exits with 1 if interleaving changes any reply. Reading a server's memory needs Linux.
"""

from __future__ import annotations

import json
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np
import requests

from benchmarks.harness.common import EXAMPLE_BOT, add_folders, new_parser, parse_with_names
from benchmarks.harness.trained import MEMOIZATION, OURS, STOCK, BesideRules, TrainedRuns
from benchmarks.perturbing import Exchange, read_tests
from ted_policy.rasa_io.loading import load_domain
from ted_policy.rasa_io.output import quiet_rasa
from ted_policy.support.wording import markdown_table

LOOPBACK = "127.0.0.1"
CONVERSATIONS, TOPICS_EACH = 50, 3
SWAPS = 20
WAIT_SECONDS = 300

RUNS = {
    STOCK: BesideRules(EXAMPLE_BOT, STOCK, seed=0),
    OURS: BesideRules(EXAMPLE_BOT, OURS, seed=0, augmentation=0),
    MEMOIZATION: BesideRules(EXAMPLE_BOT, MEMOIZATION, augmentation=0),
}


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen

    def call(self, method: str, route: str, body: Any = None) -> Any:
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            reply = session.request(method, self.url + route, json=body, timeout=WAIT_SECONDS)
        reply.raise_for_status()
        return reply.json() if reply.content else None

    def talk(self, sender: str, messages: Sequence[str]) -> tuple[list[Any], list[float]]:
        """The replies to each message, and the seconds that they took."""
        replies, seconds = [], []
        for message in messages:
            body, started = {"sender": sender, "message": message}, time.perf_counter()
            replies.append(
                [r.get("text") for r in self.call("POST", "/webhooks/rest/webhook", body)]
            )
            seconds.append(time.perf_counter() - started)
        return replies, seconds

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text("utf-8")
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


@contextmanager
def serve(archive: Path) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "rasa", "run", "--enable-api", "--quiet"]
    command += ["-m", str(archive.resolve()), "--interface", LOOPBACK, "--port", str(port)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            server, deadline = (
                Server(f"http://{LOOPBACK}:{port}", process),
                time.time() + WAIT_SECONDS,
            )
            while not _is_up(server):
                if process.poll() is not None or time.time() > deadline:
                    sys.exit(
                        f"The server did not start:\n{Path(log.name).read_text('utf-8')[-2000:]}"
                    )
                time.sleep(0.5)
            yield server
        finally:
            process.kill()
            process.wait()


def _is_up(server: Server) -> bool:
    try:
        return bool(server.call("GET", "/status"))
    except requests.RequestException:
        return False


def scripts(bot: Path) -> list[list[str]]:
    """Each is a few test stories, one after another."""

    def written(exchange: Exchange) -> str:
        entities = {entity["entity"]: entity["value"] for entity in exchange.message.entities}
        return f"/{exchange.message.intent_name}{json.dumps(entities) if entities else ''}"

    tests = read_tests(bot / "tests", load_domain(bot / "domain.yml"))
    chance = random.Random(0)
    return [
        [written(exchange) for test in chance.sample(tests, TOPICS_EACH) for exchange in test]
        for _ in range(CONVERSATIONS)
    ]


def load(store: TrainedRuns) -> bool:
    rows, all_same = [], True
    for policy in (STOCK, OURS):
        run = RUNS[policy]
        store.train(run, timed=False)
        conversations, replies = scripts(run.folder(store.bots)), []
        with serve(store.archive(run)) as server:
            server.talk("warm-up", conversations[0])
            for at_once in (1, CONVERSATIONS):
                senders = [f"{at_once}-{number}" for number in range(CONVERSATIONS)]
                started = time.perf_counter()
                with ThreadPoolExecutor(at_once) as pool:
                    said, seconds = zip(*pool.map(server.talk, senders, conversations))
                waits = 1000 * np.concatenate(seconds)
                rate = len(waits) / (time.perf_counter() - started)
                replies.append(said)
                same = sum(one == other for one, other in zip(said, replies[0]))
                all_same &= same == CONVERSATIONS
                figures = [f"{value:.0f}" for value in (rate, *np.percentile(waits, [50, 99]))]
                rows.append([run.class_name, at_once, len(waits), *figures, same])
    header = ["Policy", "At once", "Requests", "A second", "Median ms", "p99 ms", "Same replies"]
    print(markdown_table(header, rows), end="\n\n", flush=True)
    return all_same


def swaps(store: TrainedRuns) -> bool:
    """Memoization stands for what Rasa keeps whatever the policy."""
    rows, shown = [], (1, SWAPS // 2, SWAPS)
    for policy in (MEMOIZATION, OURS):
        run, megabytes = RUNS[policy], []
        store.train(run, timed=False)
        archive, script = store.archive(run), scripts(run.folder(store.bots))[0]
        with serve(archive) as server:
            for swap in range(SWAPS):
                server.call("PUT", "/model", {"model_file": str(archive.resolve())})
                server.talk(f"swap-{swap}", script)
                megabytes.append(server.megabytes())
        rows.append([run.class_name, *(f"{megabytes[swap - 1]:.0f}" for swap in shown)])
    print(markdown_table(["Policy", *(f"MB after swap {swap}" for swap in shown)], rows))
    return True


def main(argv: Sequence[str] | None = None) -> int:
    parts = {"load": load, "swaps": swaps}
    parser = new_parser("server", __doc__)
    add_folders(parser)
    arguments = parse_with_names(parser, parts, argv)
    quiet_rasa()
    store = TrainedRuns(arguments.out, arguments.bots)
    passed = [parts[name](store) for name in arguments.names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
