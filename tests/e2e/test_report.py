"""vliw report, used in headless Chromium with real clicks and keys."""
import os
import re
import sys

from harness import ROOT
from pages import (FLAWS, ODD_GRAPH, ODD_NAMES, FAILING_SWEEP, WIDE_GRAPH, InEveryBrowser, PageTest,
                   box, browser, click, figures, middle, place, point, query, selected,
                   text, texts, until, view)

sys.path.insert(0, str(ROOT / "tools/bench"))
from browser import Browser  # noqa: E402

HOSTILE = ["</script><script>window.hacked=1</script>", "<img src=x onerror=window.hacked=1>",
           "<!--", "{{data}}", "&lt;'`${x}`", "__proto__", "a\u202eb"]
SLACK = ["eytzinger-rolled", "-p", "queries=64"]  # its loop keeps more words than are live


def setUpModule():
    browser.start(Browser())


def tearDownModule():
    browser.close()


def pixel(fraction):
    x = point(fraction)[0] - box("#timeline")["x"]
    # From a copy, since Chromium warns of a canvas that is read often.
    return browser.evaluate(f"""{{
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage({query('#timeline')}, -{int(x)}, -22);
        [...pen.getImageData(0, 0, 1, 1).data] }}""")


def painted(action):
    """The texts that the timeline draws after `action`."""
    browser.evaluate("""window.painted = [];
        CanvasRenderingContext2D.prototype.fillText = (text) => painted.push(text)""")
    action()
    return browser.evaluate("painted")


def accessible():
    """The role, name and states of what a screen reader is told about."""
    nodes = browser.call("Accessibility.getFullAXTree")["nodes"]
    return [(node["role"]["value"], node.get("name", {}).get("value", ""),
             {state["name"]: state["value"].get("value") for state in node.get("properties", [])})
            for node in nodes if not node["ignored"]]


class Report(InEveryBrowser, PageTest):
    def assert_quiet(self):
        super().assert_quiet()
        self.assertEqual([url for url in browser.requests if not url.startswith("data:")],
                         [(self.folder / "report.html").resolve().as_uri()])

    def test_shared_resources_and_printed_buffers(self):
        self.write("k.vk", "in float x[2] = [1.5, -2]; out float y[2];"
                           "kernel { for i in 0..2 { y[i] = x[i] * 2; } }")
        self.open("k.vk", "--set", "issue=1", "--print", "y")
        self.assertEqual(texts("#engines tr.strong .name"), ["issue"])
        self.assertEqual(text("#buffers pre"), "y = 3.0 -4.0")

    def test_the_figures_are_those_of_run(self):
        self.open("sums.vk")
        run = self.json("run", "sums.vk")
        self.assertEqual(text("#verdict strong"), f"{run['cycles']} cycles")
        self.assertEqual(texts("#bounds td.number"), [str(n) for n in (
            run["cycles"], run["bounds"]["tight"], run["bounds"]["resource"],
            run["bounds"]["critical_path"], run["model"]["cycles"])])
        self.assertEqual(texts("#advice li"), run["advice"])
        self.assertEqual(texts("#settings li"), ["n=4", "k=3"])
        self.assertEqual(view(), (0, run["cycles"] - 1))
        self.assertTrue(texts("#roofline svg"))

    def test_shares_are_rounded_as_in_the_text(self):
        # 5 of 8 is a tie, and 69.495% would become one if it were rounded twice.
        for busy, cycles in (5, 8), (13899, 20000):
            self.write("g.dot", f"""digraph {{ slots="a=1,b=1" x [engine=a latency=1]
                node [engine=b latency={cycles // 8} hold={cycles // 8}] {" ".join("ABCDEFGH")}
                node [engine=a latency={(busy - 1) // 2} hold={(busy - 1) // 2}] y z }}""")
            self.open("g.dot")
            (share,) = re.findall(r"(?m)^  a .* (\d+%)", self.vliw("run", "g.dot").stdout)
            self.assertEqual(text("#engines .share").strip(), share)
            self.assertIn(share, painted(lambda: browser.press("0")))

    def test_words_in_use_and_live_words_are_told_apart(self):
        self.open(*SLACK)
        used = self.json("run", *SLACK)["scratch_peak"]
        (live,) = [mark[2:] for mark in painted(lambda: browser.press("0")) if mark[:1] == "≤"]
        self.assertLess(int(live), used)
        self.assertRegex(text("#engines + p"), f"at most {used} of .* in use, .* {live} are live")

    def test_the_critical_path_is_one_thing(self):
        for args in ["pipeline", "-m", "dsp", "-p", "rolled=1"], ["expression"], ["ring.dot"]:
            with self.subTest(args):
                self.open(*args)
                drawn = self.json("dot", *args)
                click("#critical")
                self.assertIn(drawn["reasons"]["critical_path"], text("#inspector"))
                marked = set(texts("#inspector button bdi"))
                self.assertEqual(
                    marked, {node["id"] for node in drawn["nodes"] if node["on_critical_path"]})
                for count in re.findall(r"a chain of (\d+)", text("#bounds")):
                    self.assertEqual(len(marked), int(count))
                self.assertEqual(marked, set(texts(".node:has([stroke='#b2182b']) title")))
                self.assertRegex(text("#graph"), rf"(?i){text('#critical')}( II)?: "
                                                 rf"{drawn['bounds']['critical_path']}\b")

    def test_names_read_as_typed(self):
        self.open(self.write("odd.dot", ODD_GRAPH))
        names = painted(lambda: browser.press("0"))
        self.assertLessEqual(set(ODD_NAMES[:3]), set(names))
        self.assertEqual(len({name for name in names if re.match("mo.*…", name)}), 2)
        self.assertEqual([title.replace("\xa0", " ") for title in texts(".node title")],
                         ODD_NAMES + ["z"])

    def test_touch(self):
        self.vliw("report", self.write("wide.dot", WIDE_GRAPH), "-o", "report.html")
        browser.open_report(self.folder / "report.html", width=390, height=844, touch=True)
        self.assertEqual((browser.evaluate("innerWidth"), browser.evaluate(FLAWS)), (390, []))
        (x, y), last = middle("#timeline"), view()[1]
        browser.touch((x - 20, y, x - 50, y), (x + 20, y, x + 50, y))
        first, end = view()
        self.assertAlmostEqual(end - first, last / 2.5, delta=1.5)
        browser.touch((x - 60, y, x + 120, y))
        self.assertEqual(view()[0], 0)
        x, y = point(0.02)
        browser.touch((x, y, x, y))
        self.assertEqual(selected(), "first")

        browser.evaluate(f"{query('.pans')}.scrollIntoView()")
        (x, y), start = middle(".pans"), place(".pans svg")
        browser.touch((x - 20, y, x - 40, y), (x + 20, y, x + 40, y))
        self.assertAlmostEqual(place(".pans svg")["width"] / start["width"], 2, delta=0.1)
        left = browser.evaluate(f"{query('.pans')}.scrollLeft")
        browser.touch((x + 60, y, x - 60, y))
        until(f"{query('.pans')}.scrollLeft > {left + 50}")
        self.assertEqual(browser.evaluate("visualViewport.scale"), 1)
        self.assert_quiet()

    def test_the_accessibility_tree(self):
        self.open("transpose", "-m", "banked", "-p", "n=8", width=390)
        browser.press("/", *"vloa", "Enter")
        nodes = accessible()
        self.assertEqual([role for role, name, states in nodes if states.get("focusable")
                          and not name], [])
        roles = {name: role for role, name, _ in nodes
                 if role not in ("StaticText", "InlineTextBox")}
        for name, role in {"Search operations": "searchbox", "Next highlighted operation": "button",
                           "Operations by cycle and slot": "application", "Inspector": "region",
                           "Source lines": "listbox", "Zoom the graph in": "button"}.items():
            self.assertEqual(roles.get(name), role, name)
        self.assertEqual([states["live"] for _, name, states in nodes if name == "Inspector"],
                         ["polite"])
        self.assertIn(f"{selected()} vload critical path",
                      [name for role, name, _ in nodes if role == "heading"])
        (line,) = [name for role, name, states in nodes if role == "option" and "vload" in name
                   and states["selected"]]
        self.assertIn(figures()["line"], line)
        self.assertIn(("cell", "stalls 56"), [node[:2] for node in nodes])  # in a stacked table

        self.show(*FAILING_SWEEP, width=390)
        (image,) = [name for role, name, _ in accessible() if role == "image" and "Best" in name]
        self.assertIn("6 of 12 points failed", image)

    def test_the_critical_path_stays_bright(self):
        self.open("graph.dot")
        bright = pixel(0.3)
        click("#critical")
        self.assertEqual([label.split()[0] for label in texts("#inspector button")],
                         ["a", "slow", "sum", "keep"])
        self.assertEqual(pixel(0.3), bright)
        click("#line-3")
        self.assertNotEqual(pixel(0.3), bright)

    def test_dark_follows_the_system_and_the_button(self):
        self.open("graph.dot", dark=True)
        self.assertLess(max(pixel(0.05)[:3]), 80)
        click("#theme")
        self.assertGreater(min(pixel(0.05)[:3]), 200)

    def test_loops_lanes_and_memory_show_where_they_apply(self):
        self.open("loop.vk")
        self.assertIn("12 iterations", text("#loop-0"))
        self.assertEqual(texts("#lanes"), [])
        browser.press("/", *"load", "Enter", "Enter", "Enter")
        self.assertEqual(figures()["iteration"], "2")
        self.open("masked.vk")
        lanes = self.json("run", "masked.vk")["lanes"]
        self.assertIn(f"{lanes['useful']} of {lanes['issued']}", text("#lanes"))
        self.assertIn("contiguous", text("#memory"))
        click("#lanes button")
        self.assertIn("Line 7", text("#inspector h2"))
        self.open("transpose", "-m", "banked")
        site = self.json("access", "transpose", "-m", "banked")["instructions"][0]
        self.assertIn(f"{site['passes']:,}, at best {site['ideal']:,}", text("#memory"))
        self.open("ring.dot")
        self.assertEqual(text("#verdict strong"), "2 cycles per iteration")

    def test_remarks_lead_to_their_lines_and_stay_text(self):
        args = [self.write("k.vk", "in i; inout y[64]; setup { i = 3; }\nkernel { loop j in 0..64 {"
                                   " y[y[j]<i>0] += j; } }"), "-m", "dsp", "-O"]
        self.open(*args)
        self.assertIn("y[y[j]<i>0]", texts("#remarks code"))
        self.assertEqual(texts("#remarks i, #verdict .good"), [])
        self.assertIn(self.json("run", *args)["caveats"][0]["text"], text("#verdict"))
        click("#remarks button")
        self.assertIn("Line 2", text("#inspector h2"))

    def test_raw_programs(self):
        self.open("total")
        browser.press("/", *"add sum", "Enter", "Enter")
        self.assertEqual(text("#inspector code"), "sum = add sum, item")
        self.assertEqual(len(texts("#inspector button")), 3)  # the load, and a sum on each side
        self.open("program.json", "--in", "memory=memory.json")
        self.assertIn("4 operations", text("#range"))
        self.assertIn("$0 = const 5 | $1 = const 0", text("#source"))
        click("#source .line")
        self.assertEqual(text("#inspector h2"), "Bundle 0: 2 operations")
        browser.press("n")
        self.assertIn("it waits for nothing", text("#inspector"))
        self.assertIn("true dependence", text("#idle"))
        self.open("total", "--repack")
        self.assertTrue(texts("#repacking p"))

    def test_hostile_names_stay_text(self):
        nodes = "\n".join(f'"{name}" [engine="__proto__"]' for name in HOSTILE)
        name = self.write("<img src=x onerror=hacked=1>{{script}}.dot",
                          f'digraph {{ slots="__proto__=1,<i>=1"\n{nodes}\nz [engine="<i>"] }}')
        self.open(name)
        self.assertEqual((text("h1"), browser.evaluate("document.title")), (name, name))
        self.assertEqual(texts("#engines .name"), ["__proto__", "<i>"])
        browser.evaluate(f"{query('#timeline')}.focus()")
        self.assertCountEqual([browser.press("ArrowRight") or selected() for _ in HOSTILE], HOSTILE)
        browser.mouse("mouseMoved", *point(0.01))
        self.assertIn(text("#tip").split("\n")[0], HOSTILE)
        self.assertIn(HOSTILE[1], text("#source"))
        self.assertEqual(len(texts("#graph .node")), len(HOSTILE) + 1)
        self.assertEqual((len(texts("script")), texts("img, i, a")), (2, []))
        self.assertIsNone(browser.evaluate("window.hacked"))

    def test_hostile_names_stay_text_in_the_roofline(self):
        name = self.write("<image href=x onerror=hacked=1>.vk", self.read("sums.vk"))
        self.open(name)
        self.assertIn(f"{name} on toy", texts("#roofline text"))
        self.assertEqual(texts("image"), [])

    def test_a_long_run_is_cut_and_says_so(self):
        self.write("long.vasm", ".machine toy\n$0 = const 200000\n"
                                "top: $0 = sub $0, 1 | cond_jump $0, top")
        self.assertIn("--cycles 125001..", self.open("long.vasm").stderr)
        self.assertIn("only cycles 0 to 125,000", text("#coverage"))
        self.assertLess(len(self.read("report.html")), 4 * 250_000)
        self.open("long.vasm", "--cycles", "150000..150009")
        self.assertEqual(view(), (150000, 150009))

    def test_empty_runs_and_windows(self):
        for args in ([self.write("empty.dot", "digraph {}")], [self.write("empty.json", [])],
                     [self.write("empty.vk", "kernel {}")], ["sums.vk", "--cycles", "900.."]):
            with self.subTest(args):
                self.open(*args)
                browser.click(*point(0.5))
                browser.press("ArrowDown", "+", "n", "c")
                self.assertEqual(text("#range"), "0 operations")
                self.assert_quiet()
        last = self.json("run", "sums.vk")["cycles"] - 1
        self.assertIn(f"after the run's last cycle, {last}.", text("#coverage"))

    def test_without_graphviz(self):
        done = self.open("graph.dot", env={**os.environ, "PATH": str(self.folder)})
        self.assertIn("Graphviz", done.stderr)
        self.assertIn("not drawn", text("#graph"))

    def test_the_same_bytes_every_time_with_a_summary_for_readers_without_scripts(self):
        printed = self.json("report", "sums.vk", "-o", "page.html")
        self.assertEqual(printed["cycles"], self.json("run", "sums.vk")["cycles"])
        self.assertEqual(self.vliw("report", "sums.vk").stdout, self.read("page.html"))
        self.assertIn(f"\n{printed['cycles']} cycles: ", self.read("page.html"))

    def test_refusals_leave_no_file(self):
        self.refused("report", "sums.vk", "-o", "report.pdf", status=2, saying=".html")
        self.refused("report", self.write("p.vasm", "$0 = div $0, $1"), "-o", "report.html",
                     status=1, saying="zero")
        self.assertEqual(list(self.folder.glob("report*")), [])
