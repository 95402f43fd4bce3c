"""The command line of ./dev."""

import argparse
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from lab import build, openstack, paths, steps
from lab.checks import fuzz, lint, suites
from lab.cluster import hosts, kube, layout, lifecycle, state

_CLIENTS = ("kubectl", "helm", "ovenbird", "openstack")


def _node_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= layout.MAX_NODES:
        raise argparse.ArgumentTypeError(f"give a number from 1 to {layout.MAX_NODES}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev",
        description="Builds, tests and runs Ovenbird. Every command installs what it needs.",
        epilog=f"Caches, logs and the lab are in {paths.CACHE}; set OVENBIRD_CACHE to move them.",
    )
    add = parser.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser

    up, default = add("up", help="start the lab, or bring it up to date"), layout.Options()
    up.add_argument("--nodes", type=_node_count, default=default.nodes, metavar="N")
    up.add_argument("--gateway-mode", choices=layout.GATEWAY_MODES, default=default.gateway_mode)
    up.add_argument("--ip-family", choices=layout.FAMILIES, default=default.ip_family)
    up.add_argument(
        "--cni",
        choices=("ovenbird", "reference"),
        default=default.cni,
        help="reference is the stock bridge plugin with kube-proxy",
    )
    up.add_argument(
        "--with",
        dest="extra",
        choices=("openstack", "managed-hosts", "release"),
        help="the operators and what they run; nodes with DHCP and firewalls; or the lab of the "
        "upgrade test, which ignores the other options",
    )
    add("down", help="remove the lab")
    for client in _CLIENTS:
        add(client, help=f"run {client} against the lab")
    run = add("exec", help="run a command on a host", usage="./dev exec HOST -- COMMAND...")
    run.add_argument("host", help="a node, external, control-plane or switch")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")
    node = add("node", help="cut a node's power, or boot it again")
    node.add_argument("action", choices=("stop", "start"))
    node.add_argument("name")
    add("build", help="build the programs and their tests")
    test = add("test", help="run the tests", epilog=suites.HELP, allow_abbrev=False)
    test.add_argument("suite", nargs="?", choices=suites.SUITES, help="by default the first four")
    test.add_argument(
        "--kernel",
        action="store_true",
        help="the flows on the kernel datapath, in virtual machines",
    )
    test.add_argument("--long", action="store_true", help="with the slow end-to-end tests too")
    test.add_argument("arguments", nargs=argparse.REMAINDER, help="for the suite's runner")
    fuzzing = add("fuzz", help="look for input that breaks a parser")
    fuzzing.add_argument("--seconds", type=int, default=60, help="for each parser (60)")
    fuzzing.add_argument("parsers", nargs="*", help=f"only these: {', '.join(fuzz.PARSERS)}")
    add("bench", help="measure speed and memory")
    check = add("lint", help="check formatting, types and common mistakes")
    check.add_argument("--fix", action="store_true", help="let the formatters change files")
    check.add_argument("checks", nargs="*", help=f"only these: {', '.join(lint.CHECKS)}")
    return parser


def _become(command: Sequence[steps.Word], environment: Mapping[str, str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execvpe(command[0], [str(word) for word in command], environment)


def _run_client(name: str, arguments: list[str]) -> NoReturn:
    options = state.require().options
    if name == "openstack":
        if not options.openstack:
            raise steps.Failure(
                "this lab has no OpenStack; start one with ./dev up --with openstack"
            )
        _become(openstack.client_command(*arguments), kube.environment())
    program: steps.Word = name
    if name == "ovenbird":
        program = paths.BUILD / "bin/ovenbird"
        if not program.exists():
            build.build(*build.PROGRAMS)
    _become(kube.command(program, *arguments), kube.environment())


def _run(words: list[str]) -> bool:
    if words and words[0] in _CLIENTS:  # before argparse, which would take --help for itself
        _run_client(words[0], words[1:])
    if words[:1] == ["bench"]:
        _become([sys.executable, "-P", "-m", "bench", *words[1:]], os.environ)
    if words[:2] == ["test", "--kernel"]:
        words = ["test", "kernel", *words[2:]]
    args = _parser().parse_args(words)
    match args.command:
        case "up" if args.extra == "release":
            lifecycle.up(layout.RELEASE)
        case "up":
            network = (args.gateway_mode, args.ip_family, args.cni)
            extras = (args.extra == "openstack", args.extra == "managed-hosts")
            lifecycle.up(layout.Options(args.nodes, *network, *extras))
        case "down":
            lifecycle.down()
        case "exec":
            command = words[3:] if words[2:3] == ["--"] else words[2:]
            if not command:
                raise steps.Failure("name a command: ./dev exec HOST -- COMMAND...")
            state.require()
            _become(hosts.command(args.host, *command), os.environ)
        case "node":
            (lifecycle.stop_node if args.action == "stop" else lifecycle.start_node)(args.name)
        case "build":
            build.build()
            print(f"The programs are in {paths.BUILD}/bin")
        case "test":
            return suites.run(args.suite, ["--long"] * args.long + args.arguments)
        case "fuzz":
            fuzz.run(args.parsers, max(args.seconds, 1))
        case "lint":
            return lint.run(args.checks, fix=args.fix)
    return True


if __name__ == "__main__":
    steps.main(_run)
