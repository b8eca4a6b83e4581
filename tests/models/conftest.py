import pytest


@pytest.fixture(autouse=True)
def seed():
    import torch

    torch.manual_seed(0)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for _, line in report.user_properties:
            terminalreporter.write_line(line)
