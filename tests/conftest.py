"""The end-to-end tests' options. pytest reads this file before its command line, but not theirs.

Figures that tests note are printed at the end.
"""


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the slow tests too")
    parser.addoption("--survival-seed", type=int, default=0, help="chooses nodes and moments")
    parser.addoption("--policy-sets", type=int, default=8, help="how many random sets to try")
    parser.addoption("--policy-seed", type=int, default=0, help="the seed of the first of them")


def pytest_terminal_summary(terminalreporter):
    reports = [report for kind in ("", "error") for report in terminalreporter.stats.get(kind, [])]
    for report in reports:
        for name, figures in report.user_properties if report.when == "teardown" else ():
            terminalreporter.write_line(f"{name}: {report.head_line}: {figures}")
