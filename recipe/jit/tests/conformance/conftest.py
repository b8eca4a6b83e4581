def pytest_terminal_summary(terminalreporter):
    """Adds up the tests that the cases stand for."""
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.stats.get(outcome, ())]
    rows = [row for report in reports for name, row in report.user_properties if name == "conformance"]
    for target in sorted({row[0] for row in rows}):
        passed, run = (sum(row[column] for row in rows if row[0] == target) for column in (1, 2))
        terminalreporter.write_line(f"TOSA conformance on {target}: {passed} of {run} tests pass")
