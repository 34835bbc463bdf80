"""The examples of the README and docs/python.md, and the notebook in a real kernel."""
import doctest
import html
import json
import os
import re
import sys
from unittest import mock

import nbclient
import nbformat
from harness import ROOT
from package import PackageTest

SHOW_PROGRESS = """vliwkit._progress.FIRST_DELAY = 0
vliwkit.sweep("add", {"n": [8, 16]});"""


class Examples(PackageTest):
    def test_the_manual(self):
        for page, least in ("README.md", 2), ("docs/python.md", 21):
            failed, tried = doctest.testfile(
                str(ROOT / page), module_relative=False, encoding="utf-8",
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            self.assertEqual(failed, 0, page)
            self.assertGreaterEqual(tried, least, page)

    def execute(self, notebook):
        """With this very Python, and none of the user's settings."""
        (self.folder / "kernels/test").mkdir(parents=True)
        self.write("kernels/test/kernel.json", json.dumps({
            "argv": [sys.executable, "-B", "-m", "ipykernel_launcher", "-f", "{connection_file}"],
            "display_name": "test", "language": "python"}))
        with mock.patch.dict(os.environ, JUPYTER_DATA_DIR=str(self.folder),
                             IPYTHONDIR=str(self.folder), PYDEVD_DISABLE_FILE_VALIDATION="1"):
            nbclient.execute(notebook, kernel_name="test", timeout=600, startup_timeout=600)

    def test_the_notebook(self):
        notebook = nbformat.read(ROOT / "tools/examples/tour.ipynb", as_version=4)
        notebook.cells.append(nbformat.v4.new_code_cell(SHOW_PROGRESS))
        self.execute(notebook)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        self.assertEqual([o.text for o in outputs if o.output_type == "stream"],
                         ["{'cached': 5}\n"])
        self.assertNotIn("error", [output.output_type for output in outputs])
        shown = [output.data for output in outputs if output.output_type == "execute_result"]
        self.assertEqual(sum("<svg" in data.get("image/svg+xml", "") for data in shown), 2)

        # Nothing of a page lies outside its frame, where it could clash with another.
        frames = [re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', data["text/html"])
                  for data in shown if "vliwkit.Result" in data["text/plain"]]
        self.assertEqual(["</html>" in html.unescape(frame[1]) for frame in frames], [True, True])
        self.assertEqual([o.data for o in notebook.cells[-1].outputs], [{"text/plain": ""}])
