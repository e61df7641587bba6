"""take_turn.py LOCK SCRIPT [ARGUMENT]... runs a Python sample when no other holds the lock.

Its imports take most of a sample's time and do not use the GPU, so they happen before the wait.
"""

import ast
import fcntl
import runpy
import sys
from pathlib import Path

lock, script = sys.argv[1:3]
sys.argv = sys.argv[2:]
sys.path[0] = str(Path(script).parent)
statements = ast.parse(Path(script).read_text()).body
imports = [node for node in statements if isinstance(node, (ast.Import, ast.ImportFrom))]
exec(compile(ast.Module(imports, []), script, "exec"), {})
with open(lock, "w") as turn:
    fcntl.flock(turn, fcntl.LOCK_EX)
    runpy.run_path(script, run_name="__main__")
