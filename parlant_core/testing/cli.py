"""`parlant-test`: pytest, with the scenario plugin and options of its own."""

import argparse
import math
from collections.abc import Sequence

from parlant_core.testing.runner import DEFAULT_TIMEOUT_SECONDS

_PARALLEL_SCENARIOS = 8


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="parlant-test",
        usage="%(prog)s [FILE or FOLDER ...] [-k PATTERN] [--parallel] [--timeout SECONDS]",
        description="Run agent scenarios against a running server.",
        epilog="Other options, such as -x or --junitxml=report.xml, go to pytest.",
        allow_abbrev=False,
    )
    parser.add_argument("-k", default="", metavar="PATTERN", help="only tests whose names match")
    parser.add_argument(
        "--parallel", action="store_true", help=f"run {_PARALLEL_SCENARIOS} scenarios at a time"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="the limit for each scenario and each hook (default: %(default)s)",
    )
    options, others = parser.parse_known_args(arguments)
    if not 0 < options.timeout < math.inf:
        parser.error("--timeout must be a number of seconds above 0")
    try:
        import pytest
    except ImportError:
        parser.exit(2, "parlant-test needs pytest: pip install 'parlant-channels[testing]'\n")
    return pytest.main(
        [
            *("-p", "parlant_core.testing.plugin", "--verbose", "--no-header", "-k", options.k),
            f"--scenario-timeout={options.timeout}",
            f"--scenarios-at-once={_PARALLEL_SCENARIOS if options.parallel else 1}",
            *others,
        ]
    )


if __name__ == "__main__":
    raise SystemExit(main())
