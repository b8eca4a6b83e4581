"""A lit test format that runs every RUN line of a file, even after one fails, and records each.

The record is the test's metric "lines", which lit writes to its JSON report.
"""

import os
import re

from lit import ShUtil, TestRunner
from lit.formats import ShTest
from lit.Test import FAIL, PASS, UNSUPPORTED, JSONMetricValue, Result

STDERR_REDIRECTS = ((">", 2), (">>", 2), (">&", 2))


def commands(node):
    return node.commands if isinstance(node, ShUtil.Pipeline) else commands(node.lhs) + commands(node.rhs)


def execute(tree, shell):
    results = []
    try:
        status, _ = TestRunner.executeShCmd(tree, shell, results)
    except FileNotFoundError as error:  # after a `<`
        return 1, [TestRunner.ShellCommandResult(commands(tree)[0], "", str(error), 1, False)]
    return status, results


def redirected_errors(tree, shell):
    """Runs a line again to hear the commands whose stderr went to a pipe or a file."""
    muted = [command for command in commands(tree) if any(kind in STDERR_REDIRECTS for kind, _ in command.redirects)]
    if not muted:
        return {}
    for command in muted:
        # Its stdout is restored too, or lit reads its stderr without waiting for it to end.
        command.redirects = [(kind, target) for kind, target in command.redirects if kind == ("<",)]
    _, results = execute(tree, shell)
    return {id(result.command): result.stderr for result in results if result.command in muted}


def run_line(where, text, shell, pipefail):
    tree = ShUtil.ShParser(text, pipefail=pipefail).parse()
    status, results = execute(tree, shell)
    errors = redirected_errors(tree, shell) if status else {}
    steps = [
        {
            "arguments": [str(argument) for argument in result.command.args],
            "status": result.exitCode,
            "stderr": errors.get(id(result.command), result.stderr) if status else "",
        }
        for result in results
    ]
    return {"where": where, "command": text, "status": status, "steps": steps}


class EachLine(ShTest):
    def execute(self, test, lit_config):
        config = test.config
        if config.unsupported:
            return Result(UNSUPPORTED, "Test is unsupported")
        script = TestRunner.parseIntegratedTestScript(test)
        if isinstance(script, Result):
            return script

        folder, base = TestRunner.getTempPaths(test)
        os.makedirs(folder, exist_ok=True)
        script = TestRunner.applySubstitutions(
            script,
            TestRunner.getDefaultSubstitutions(test, folder, base),
            dict.fromkeys(config.available_features, True),
            config.recursiveExpansionLimit,
        )
        # One shell for the file, so that an `export` reaches the lines after it.
        shell = TestRunner.ShellEnvironment(os.path.dirname(test.getExecPath()), config.environment)
        located = (re.fullmatch(TestRunner.kPdbgRegex, line).groups() for line in script)
        lines = [run_line(where, text.strip(), shell, config.pipefail) for where, text in located if text.strip()]

        result = Result(FAIL if any(line["status"] for line in lines) else PASS, "")
        result.addMetric("lines", JSONMetricValue(lines))
        return result
