"""Run the first command, and the others one after another beside it. Fail if any of them does.

Types and docs use one core each, and the tests leave one idle at times. The others' output is
printed at the end, so that it does not mix with the first's.
"""

import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def run_quietly(command):
    return subprocess.run(shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


first, *others = sys.argv[1:]
with ThreadPoolExecutor(1) as pool:
    waiting = pool.map(run_quietly, others)
    results = [subprocess.run(shlex.split(first)), *waiting]
for result in results:
    print(f"{shlex.join(result.args)}: {'failed' if result.returncode else 'ok'}", flush=True)
    sys.stdout.buffer.write(result.stdout or b"")
sys.exit(any(result.returncode for result in results))
