"""Run a program against a fake Discord: python -m tests.discord.launch URL PROGRAM [ARGUMENTS]"""

import runpy
import sys

from tests.discord.fake import pointed_at

if __name__ == "__main__":
    _, url, *sys.argv = sys.argv
    with pointed_at(url):
        runpy.run_path(sys.argv[0], run_name="__main__")
