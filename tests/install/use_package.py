"""The main jobs of an installed package, beside the command that came with it."""
import importlib.metadata
import json
import shutil
import subprocess
import sys

import vliwkit


def command(*words: str) -> object:
    return json.loads(subprocess.run(["vliw", *words, "--json"], stdout=subprocess.PIPE,
                                     check=True).stdout)


assert vliwkit.__file__.startswith(sys.prefix) and shutil.which("vliw") == sys.prefix + "/bin/vliw"
assert vliwkit.__version__ == importlib.metadata.version("vliwkit")

r = vliwkit.run("eytzinger", machine="dsp", params={"cached": 4}, optimize=True, advice=False)
assert r.lower_bound <= r.cycles and 0 < r.engines["valu"].utilization <= 1
assert len(r.buffers["rank"]) == 256
assert r.json == command("run", "eytzinger", "-m", "dsp", "-p", "cached=4", "-O", "--advice=never")
assert vliwkit.sweep("eytzinger", {"cached": range(4, 7)}).best.at == {"cached": 5}

bundles = [{"load": [("const", 0, 1)]}, {"load": [("const", 1, 7)]}, {"store": [("store", 0, 1)]}]
assert vliwkit.load(vliwkit.repack(bundles, memory=[0, 0]).bundles).simulate([3, 4]) == (2, [3, 7])

with open("length.c", "w", encoding="utf-8") as source:
    source.write("#include <string.h>\nint length(char s[4]) { s[3] = 0; return strlen(s); }\n")
assert vliwkit.run("length.c", inputs={"s": b"ab\0d"}).returned == 2
assert vliwkit.run("length.c").json == command("run", "length.c")
