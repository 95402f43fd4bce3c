from lab.checks import suites


def test_outcomes_are_counted(tmp_path):
    report = tmp_path / "junit.xml"
    report.write_text(
        """<testsuite>
        <testcase status="run"><system-out/></testcase>
        <testcase><failure/></testcase>
        <testcase><error/></testcase>
        <testcase><skipped/></testcase>
        <testcase status="disabled"/>
        </testsuite>"""
    )
    assert suites.count(report, 1) == {"passed": 1, "failed": 2, "skipped": 2}


def test_runner_that_dies_without_a_report_is_a_failure(tmp_path):
    assert suites.count(tmp_path / "junit.xml", -9) == {"failed": 1}
