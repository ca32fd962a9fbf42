"""Run a command and write its exit status, wall time and peak memory to a file: `launch.py FILE COMMAND...`.

A child's peak memory starts from its parent's, so the parent has to be this small script and not the harness.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    with open(report, "w") as file:
        print(os.waitstatus_to_exitcode(status), seconds, megabytes, file=file)
