"""What the tests of the Python package share. They run in a folder of their own."""
import os
import warnings

import vliwkit
from harness import VliwTest

SCALE = """param n = 16;
in x[n]; out y[n];
kernel { for i in 0..n { y[i] = x[i] * 3 + 1; } }
"""
ENDLESS = [{"alu": [("+", 0, 0, 0)], "flow": [("jump", 0)]}]
NO_LIMIT = {"cycles": 10**15}


def doubling(count):
    """A slot to a bundle, with debug slots, as the takehome machine's generators write them."""
    bundles = [{"flow": [("pause",)]}, {"debug": [("comment", 'it "starts"\n')]}]
    for i in range(count):
        bundles += [{"load": [("const", 0, i)]}, {"load": [("load", 1, 0)]},
                    {"debug": [("compare", 1, (0, i, "value"))]},
                    {"alu": [("+", 1, 1, 1)]}, {"store": [("store", 0, 1)]}]
    return bundles


class PackageTest(VliwTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        strict = warnings.catch_warnings()
        strict.__enter__()
        self.addCleanup(strict.__exit__)
        warnings.simplefilter("error", vliwkit.VliwWarning)

    def raises(self, kind, saying, function, *args, **flags):
        with self.assertRaises(kind) as caught:
            function(*args, **flags)
        self.assertIn(saying, str(caught.exception))
        return caught.exception
