"""Runs the examples in the README and the manual, each page in a folder of its own.

A `console` block holds commands after "$ ", each followed by its output, in which a line "..."
stands for any number of lines. A block marked `file=NAME` is saved under that name first.
With UPDATE_GOLDEN set, lines that no longer match are rewritten; review the change.
"""
import difflib
import os
import pathlib
import re
import subprocess

from harness import READS_C, ROOT, VLIW, VliwTest, needs_c

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(?P<info>[^\n]*)\n(?P<body>.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (?P<line>(?:[^\n]*\\\n)*[^\n]*)\n(?P<output>(?:(?!\$ )[^\n]*\n)*)", re.M)


def lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


def matches(shown, actual):
    pattern = "".join(r"(?:[^\n]*\n)*?" if line.strip() == "..." else re.escape(line) + r"\n"
                      for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in actual)) is not None


def updated(shown, actual):
    if not any(line.strip() == "..." for line in shown):
        return actual
    return [line if line.strip() == "..." or line in actual
            else [*difflib.get_close_matches(line, actual, 1, 0.4), line][0] for line in shown]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Manual(VliwTest):
    def run_example(self, folder, example):
        if not READS_C and re.search(r"\.c\b", example["line"]):
            return example[0]
        path = f"{pathlib.Path(VLIW).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(["bash", "-c", example["line"]], cwd=folder, encoding="utf-8",
                              env={**os.environ, "PATH": path}, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        shown, actual = lines(example["output"]), lines(done.stdout)
        if "UPDATE_GOLDEN" in os.environ and not matches(shown, actual):
            shown = updated(shown, actual)
        with self.subTest(page=folder.name, command=example["line"]):
            self.assertTrue(matches(shown, actual), "\n".join(
                ["", *difflib.unified_diff(shown, actual, "shown", "actual", lineterm="")]))
        gap = example["output"][len(example["output"].rstrip("\n")) + bool(shown):]
        return "".join(line + "\n" for line in [f"$ {example['line']}", *shown]) + gap

    def run_block(self, folder, block):
        body = block["body"]
        if named := re.search(r"\bfile=(\S+)", block["info"]):
            (folder / named[1]).write_text(body, encoding="utf-8")
        elif block["info"] == "console":
            body = COMMAND.sub(lambda example: self.run_example(folder, example), body)
        return f"```{block['info']}\n{body}```"

    def run_page(self, page):
        folder = self.folder / page.name
        folder.mkdir()
        text = BLOCK.sub(lambda block: self.run_block(folder, block), page.read_text("utf-8"))
        if "UPDATE_GOLDEN" in os.environ:
            page.write_text(text, encoding="utf-8")

    def test_examples_give_the_output_shown(self):
        for page in PAGES:
            self.run_page(page)

    def write_files_of(self, page):
        for block in BLOCK.finditer((ROOT / "docs" / page).read_text("utf-8")):
            if named := re.search(r"\bfile=(\S+)", block["info"]):
                self.write(named[1], block["body"])

    @needs_c
    def test_the_course_is_about_right_on_c(self):
        """Its text gives these figures roughly, since they depend on the version of LLVM."""
        self.write_files_of("course.md")
        for machine, least in [("textbook", 240), ("mine.yaml", 180)]:
            cycles = self.json("schedule", "blend.c", "-m", machine, "-O")["cycles"]
            self.assertTrue(least <= cycles <= 1.1 * least, f"{machine}: {cycles}")

    def test_published_cycle_counts_are_met_as_the_manual_says(self):
        self.write_files_of("real-machines.md")
        for args, most in [("dotprod.vk", 32), ("dotprod.vk -p nx=1024", 1.01 * 524),
                           ("weighted.vk", 211), ("minval.vk", 1.1 * 149)]:
            report = self.json("run", *args.split(), "-m", "c62x", "-O")
            self.assertLessEqual(report["cycles"], most, args)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = BLOCK.sub("", page.read_text("utf-8"))
            for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, target=name, anchor=anchor):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text("utf-8")
        self.assertEqual([p.name for p in PAGES[1:] if f"docs/{p.name}" not in readme], [])
