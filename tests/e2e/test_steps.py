"""--steps: played back, the steps must obey the scheduler's rule and end in the schedule shown."""
import collections
import random
import sys

from harness import ROOT, VliwTest, needs_c

sys.path.insert(0, str(ROOT / "tools/bench"))
from browser import Browser  # noqa: E402

SLOTS = {"a": 1, "b": 2}
LOOP = """inout float x[100];
resident float s;
kernel { loop i in 0..100 { x[i] += s; } }
"""
Node = collections.namedtuple("Node", "engines latency hold")
Edge = collections.namedtuple("Edge", "source target latency distance")


def random_graph(rng, loop):
    count = rng.randint(2, 10)
    nodes = {f"n{v}": Node(rng.choice(["a", "b", "a|b"]), rng.randint(1, 4),
                           rng.choice([1, 1, 1, 2, 3])) for v in range(count)}
    edges = [Edge(f"n{rng.randrange(v)}", f"n{v}", rng.randint(0, 4), 0)
             for v in range(1, count) if rng.random() < 0.6]
    edges += [Edge(f"n{rng.randrange(count)}", f"n{rng.randrange(count)}", rng.randint(1, 6), 1)
              for _ in range(3 * loop)]
    lines = [f'{name} [engine="{node.engines}" latency={node.latency} hold={node.hold}]'
             for name, node in nodes.items()]
    lines += [f"{e.source} -> {e.target} [latency={e.latency} distance={e.distance}]"
              for e in edges]
    return f'digraph {{ loop={str(loop).lower()}; slots="a=1,b=2"\n' + "\n".join(lines) + "}", \
        nodes, edges


def all_steps(report):
    return [step for part in report["steps"]["parts"] for attempt in part["attempts"]
            for step in attempt["steps"]]


def kept_attempt(part):
    kept, = [attempt for attempt in part["attempts"] if attempt["kept"]]
    return kept


class Steps(VliwTest):
    def steps(self, *args):
        """The report with steps. But for them, it is the report without."""
        report = self.json("schedule", *args, "--steps")
        scheduler = [] if "--scheduler" in args else ["--scheduler", "list"]
        self.assertEqual({key: report[key] for key in report if key != "steps"},
                         self.json("schedule", *args, *scheduler))
        return report

    def assert_ends_in_schedule(self, report):
        for part in report["steps"]["parts"]:
            attempt = kept_attempt(part)
            self.assertEqual(len(attempt["steps"]), attempt["step_count"])
            ended = {step["id"]: step["cycle"] for step in attempt["steps"]}
            self.assertEqual(part["ending"] == "That is the schedule shown.", not part["changes"])
            ended.update((change["id"], change["cycle"]) for change in part["changes"])
            shown = [op for op in report["schedule"] if op.get("part", 0) == part["part"]]
            self.assertEqual(sorted(ended), sorted(op["id"] for op in shown))
            self.assertEqual(len({op["cycle"] - ended[op["id"]] for op in shown}), 1)

    def assert_table(self, part, attempt, step, placed, nodes):
        """Each row holds the operations placed so far, on an engine of theirs that has room."""
        ii = attempt.get("ii")
        for row in step["table"]:
            wanted = [name for name, cycle in placed.items()
                      for t in range(cycle, cycle + nodes[name].hold)
                      if (t % ii if ii else t) == row["row"]]
            self.assertEqual(sorted(op["id"] for cell in row["cells"] for op in cell),
                             sorted(wanted))
            for resource, cell in zip(part["resources"], row["cells"]):
                self.assertLessEqual(len(cell), SLOTS[resource["name"]])
                self.assertTrue(all(resource["name"] in nodes[op["id"]].engines for op in cell))

    def test_a_block_follows_the_textbook_rule(self):
        rng, moves = random.Random(1), 0
        for _ in range(40):
            text, nodes, edges = random_graph(rng, loop=False)
            report = self.steps(self.write("g.dot", text))
            part, = report["steps"]["parts"]
            height, placed = {}, {}
            for name in reversed(nodes):
                height[name] = max([nodes[name].latency] + [e.latency + height[e.target]
                                                            for e in edges if e.source == name])
            for step in kept_attempt(part)["steps"]:
                ready = [name for name in nodes if name not in placed and all(
                    e.source in placed and placed[e.source] + e.latency <= step["cycle"]
                    for e in edges if e.target == name)]
                ready.sort(key=lambda name: -height[name])
                self.assertEqual([(op["id"], op["priority"]) for op in step["ready"]],
                                 [(name, height[name]) for name in ready], text)
                self.assertEqual("must wait" in step["text"], step["id"] != ready[0])
                placed[step["id"]] = step["cycle"]
                self.assert_table(part, kept_attempt(part), step, placed, nodes)
                moves += len(step["moved"])
            self.assertEqual(part["changes"], [])
            self.assert_ends_in_schedule(report)
        self.assertGreater(moves, 0)

    def test_a_loop_shows_each_ii_and_each_eviction(self):
        rng, seen = random.Random(2), collections.Counter()
        for _ in range(60):
            text, nodes, edges = random_graph(rng, loop=True)
            report = self.steps(self.write("g.dot", text))
            part, = report["steps"]["parts"]
            tried = [attempt for attempt in part["attempts"] if "ii" in attempt]
            loop = report["loops"][0]
            self.assertEqual([attempt["ii"] for attempt in tried],
                             list(range(loop["lower_ii"], loop["ii"] + 1)))
            for attempt in tried:
                placed = {}
                for step in attempt["steps"]:
                    self.assertEqual({op["id"] for op in step["ready"]}, set(nodes) - set(placed))
                    self.assertEqual(step["id"], step["ready"][0]["id"])
                    placed[step["id"]] = step["cycle"]
                    for name in step["evicted"]:
                        del placed[name]
                    self.assert_table(part, attempt, step, placed, nodes)
                    self.assertTrue(all(
                        placed[e.target] + e.distance * attempt["ii"]
                        >= placed[e.source] + e.latency
                        for e in edges if e.source in placed and e.target in placed), text)
                    seen.update(words for words in ["To make room", "too soon"]
                                if words in step["text"])
                seen[attempt["outcome"]] += 1
            self.assert_ends_in_schedule(report)
        self.assertEqual(set(seen), {"To make room", "too soon", "gave_up", "complete"})

    def test_kernels_end_in_their_schedules(self):
        self.write("k.vk", LOOP)
        for args in ["k.vk -m textbook", "k.vk -m textbook --no-pipeline",
                     "k.vk -m textbook --set delay_slots=4", "add -p n=16 -m c62x",
                     "k.vk -m textbook -O --effort 0", "gcd -p n=8 -p bits=3 -m quad",
                     "k.vk -m textbook --scheduler search", "expression --scheduler exact",
                     "fir -p n=8 -p taps=4 -m dsp --scheduler search"]:
            with self.subTest(args=args):
                self.assert_ends_in_schedule(self.steps(*args.split()))

    @needs_c
    def test_c_ends_in_its_schedule(self):
        self.assert_ends_in_schedule(self.steps("insertion-sort.c", "-m", "vex"))

    def test_a_repack_shows_the_blocks_and_loops_that_it_changed(self):
        def serial(*args):
            self.vliw("schedule", *args, "--scheduler", "serial", "-o", "serial.vasm")
            return ["serial.vasm", "--repack"]
        self.assert_ends_in_schedule(self.steps(*serial("expression", "-m", "c62x")))
        loop = serial(self.write("k.vk", LOOP), "-m", "textbook", "--no-pipeline")
        for flags, ii in [([], 3), (["--no-pipeline"], None)]:
            report = self.steps(*loop, *flags)
            part = report["steps"]["parts"][-1]
            self.assertEqual(kept_attempt(part).get("ii"), ii)
            ops = {op["id"]: op["op"] for op in report["schedule"]}
            self.assertEqual(sorted(ops[step["id"]] for step in kept_attempt(part)["steps"]),
                             ["add", "cond_jump", "fadd", "load", "store", "sub"])
        self.steps(*serial("gcd", "-p", "n=8", "-p", "bits=3", "-m", "c62x"))
        self.vliw("schedule", "expression", "-o", "best.vasm")
        self.assertIn("kept the bundles", self.steps("best.vasm", "--repack")["steps"]["note"])

    def test_what_happens_after_the_steps_is_told(self):
        self.write("k.vk", LOOP)
        for args, words in [("k.vk -m textbook", "keeps values live more briefly"),
                            ("k.vk -m textbook --set delay_slots=2 --no-pipeline",
                             "work fills its delay slots"),
                            ("eytzinger -p queries=8 -p depth=4 -p cached=2 --scheduler search",
                             "The search scheduler went on from there")]:
            with self.subTest(args=args):
                self.assertIn(words, self.steps(*args.split())["steps"]["parts"][-1]["ending"])

    def test_short_scratch_brings_more_attempts(self):
        def attempts(*args):
            part = self.steps(*args, "-m", "textbook")["steps"]["parts"][-1]
            return [(a["method"], a["outcome"], a["kept"]) for a in part["attempts"]]
        self.assertEqual(attempts("add-scalar", "--set", "scratch=4"),
                         [("list", "too_many_words", False), ("guarded", "complete", True)])
        tried = attempts(self.write("k.vk", LOOP), "--set", "timing.float=9", "--set", "scratch=8")
        self.assertIn("too_many_words", [outcome for _, outcome, _ in tried])
        self.assertEqual([outcome for _, outcome, kept in tried if kept], ["complete"])

    def test_a_large_block_is_cut_but_shows_its_end(self):
        args = ["schedule", "eytzinger", "--set", "scratch=8192", "--steps"]
        report = self.json(*args)
        attempt = kept_attempt(report["steps"]["parts"][0])
        self.assertEqual(len(all_steps(report)), 1001)
        self.assertEqual(attempt["steps"][-1]["step"], attempt["step_count"])
        self.assertTrue(all(len(step["ready"]) <= 12 >= len(step["table"])
                            for step in attempt["steps"]))
        some = all_steps(self.json(*args, "--cycles", "2000..2001"))
        self.assertEqual({step["cycle"] for step in some[:-1]}, {2000, 2001})
        text = self.vliw(*args).stdout
        self.assertEqual(text.count("\nStep "), 121)
        self.assertIn(f"{attempt['step_count'] - 121:,} steps not shown", text)

    def test_names_stay_text(self):
        self.write("g.dot", 'digraph { slots="a=1"; "%s%n\x1b[31m" [engine=a] }')
        text = self.vliw("schedule", "g.dot", "--steps").stdout
        self.assertIn("Only %s%n", text)
        self.assertNotIn("\x1b", text)

    def test_refusals(self):
        self.refused("schedule", "total", "--steps", status=2, saying="add --repack")
        self.refused("report", "expression", "--steps", "--scheduler", "serial", "-o", "r.html",
                     status=2, saying="--scheduler serial takes none")


class Wording(VliwTest):
    def test_long_names_stay_apart(self):
        names = [f"model.encoder.layers.11.self_attention.tile_{i}_accumulate" for i in range(2)]
        graph = 'digraph { slots="a=1"; node [engine=a]; "%s"; "%s" }' % tuple(names)
        steps = self.json("schedule", self.write("g.dot", graph), "--steps")["steps"]
        first, second = kept_attempt(steps["parts"][0])["steps"]
        self.assertNotEqual(first["label"], second["label"])

    def test_rows_without_the_stalls_are_not_called_cycles(self):
        args = ["schedule", "transpose", "-m", "banked", "-p", "n=16", "--scheduler", "list"]
        stalls = self.json(*args)["stall_cycles"]
        text = self.vliw(*args, "--cycles", "9999..").stdout
        self.assertIn("the last row is", text)
        self.assertIn(f"The rows leave out {stalls} cycles of stalls", text)
        self.assertIn("not counting stalls", self.vliw(*args, "--why", "tile").stdout)


class Stepper(VliwTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *args, width=1200):
        self.vliw("report", *args, "-o", "report.html")
        self.browser.open_report(self.folder / "report.html", width=width, height=844)
        self.addCleanup(lambda: self.assertEqual(self.browser.errors, []))

    def find(self, selector, then):
        return self.browser.evaluate(f"document.querySelector('#stepper {selector}'){then}")

    def click(self, selector, across=0.5):
        self.find(selector, ".scrollIntoView({block: 'center'})")
        box = self.find(selector, ".getBoundingClientRect().toJSON()")
        self.browser.click(box["x"] + across * box["width"], box["y"] + box["height"] / 2)

    def title(self):
        return self.find(".story h3", ".textContent")

    def test_there_is_none_without_the_flag(self):
        self.open("expression")
        self.assertTrue(self.find("", ".hidden"))

    def test_buttons_keys_slider_and_menu(self):
        args = [self.write("k.vk", LOOP), "-m", "textbook", "--steps"]
        self.open(*args)
        self.assertEqual(self.title(), "Step 1 of 2, cycle 0")
        self.click("button:last-child")
        self.assertEqual(self.title(), "Step 2 of 2, cycle 1")
        self.browser.press("ArrowRight")
        self.assertEqual(self.title(), "One iteration alone")
        for step in kept_attempt(self.json("schedule", *args)["steps"]["parts"][1])["steps"]:
            self.browser.press("Enter")
            self.assertEqual(self.find(".story p", ".textContent"), step["text"])
            self.assertEqual(self.find("td .chosen", ".firstChild.textContent"), step["label"])
        self.browser.press("ArrowRight", "ArrowLeft")
        self.assertEqual(self.title(), "Step 5 of 6, II 3")
        self.browser.press("Home")
        self.assertEqual(self.find("button", ".ariaDisabled"), "true")
        self.click("input", across=0.99)
        self.assertIn("The schedule shown is", self.find(".story", ".textContent"))
        self.click("button")
        self.assertEqual(self.title(), "Step 5 of 6, II 3")
        self.find("select", ".selectedIndex = 0")
        self.find("select", ".dispatchEvent(new Event('change'))")
        self.assertEqual(self.title(), "Step 1 of 2, cycle 0")

    def test_a_screen_reader_gets_the_step(self):
        self.open("expression", "--steps")
        tree = self.browser.call("Accessibility.getFullAXTree")["nodes"]
        named = {(node["role"]["value"], node.get("name", {}).get("value"))
                 for node in tree if not node["ignored"]}
        self.assertLessEqual({("slider", "Step"), ("button", "Previous"), ("button", "Next"),
                              ("list", "Ready before this step, by priority"),
                              ("table", "Reservation table after this step"),
                              ("columnheader", "load"), ("rowheader", "0")}, named)
        self.assertTrue(any(role == "cell" and "just placed" in name for role, name in named))
        self.assertEqual(self.find(".story", ".role"), "status")
        self.assertEqual(self.find("input", ".ariaValueText"),
                         "Step 1 of 12, cycle 0, in the block")

    def test_it_fits_a_phone_and_keeps_names_as_text(self):
        name = "<img src=x onerror=alert(1)>" + "x" * 80
        engines = [f"engine{e}" for e in range(8)]
        slots = ",".join(f"{e}=1" for e in engines)
        nodes = "\n".join(f'"{e}{name}" [engine={e}]' for e in engines)
        self.write("g.dot", f'digraph {{ slots="{slots}"\n{nodes} }}')
        self.open("g.dot", "--steps", width=390)
        self.find("input", ".focus()")
        self.browser.press("End")
        card = self.find("", ".getBoundingClientRect().toJSON()")
        self.assertLessEqual(self.find("", ".scrollWidth"), card["width"])
        self.assertLessEqual(self.find("td .chosen", ".getBoundingClientRect().right"),
                             card["right"])
        self.assertIn("<img", self.find("td .chosen", ".textContent"))
        self.assertIsNone(self.find("img", ""))
