"""Real database servers on the loopback address, each in a folder that goes when it stops."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from glob import glob
from pathlib import Path

import pytest
from redis import Redis

HOST = "127.0.0.1"
FOLDERS = [*glob("/usr/lib/postgresql/*/bin"), f"{sys.prefix}/mongodb/bin"]


def program(name):
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *FOLDERS]))
    return found or pytest.skip(f"needs the program {name}, which .ci/run installs")


def free_ports(count):
    with ExitStack() as probes:
        opened = [probes.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in opened]


@contextmanager
def _serving(command, folder, is_ready, stop=signal.SIGTERM, **options):
    log = Path(folder, "server.log")
    with log.open("w", encoding="utf-8") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 60
        while is_ready not in log.read_text(encoding="utf-8"):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text(
                encoding="utf-8"
            )
            time.sleep(0.05)
        yield
    finally:
        server.send_signal(stop)
        server.wait()


@contextmanager
def postgresql(password):
    """Its administrator is `admin`."""
    initdb, postgres, [port] = program("initdb"), program("postgres"), free_ports(1)
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        secret = Path(folder, "password")
        secret.write_text(password, encoding="utf-8")
        for path in (folder, secret) if user else ():
            shutil.chown(path, **user)
        create = [initdb, "data", "-U", "admin", "--pwfile", secret, "-A", "scram-sha-256"]
        create += ["--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(create, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user)
        command = [postgres, "-D", "data", "-F", "-h", HOST, "-p", str(port), "-k", ""]
        with _serving(command, folder, "ready to accept connections", signal.SIGQUIT, **user):
            yield port


@contextmanager
def redis_server(password, *options):
    port, bus_port = free_ports(2)
    command = [program("redis-server"), "--bind", HOST, "--port", str(port), "--save", ""]
    # Left to itself, a cluster adds 10,000 to the port, which may be taken or not exist.
    command += ["--cluster-port", str(bus_port), "--requirepass", password, *options]
    with tempfile.TemporaryDirectory() as folder, _serving(command, folder, "Ready to accept"):
        yield port


@contextmanager
def redis_cluster(password):
    """Its one node holds every key."""
    with redis_server(password, "--cluster-enabled", "yes", "--cluster-announce-ip", HOST) as port:
        node = Redis(HOST, port, password=password)
        node.execute_command("CLUSTER ADDSLOTS", *range(16384))
        while b"cluster_state:ok" not in node.execute_command("CLUSTER", "INFO"):
            time.sleep(0.1)
        yield port


@contextmanager
def mongodb():
    """It has no user yet, and lets the loopback address create the first."""
    [port] = free_ports(1)
    command = [program("mongod"), "--bind_ip", HOST, "--port", str(port), "--dbpath", "."]
    command += ["--auth", "--nounixsocket", "--wiredTigerCacheSizeGB", "0.25"]
    ready = "Waiting for connections"
    with tempfile.TemporaryDirectory() as folder, _serving(command, folder, ready, signal.SIGKILL):
        yield port
