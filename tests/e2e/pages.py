"""Reading and using vliw's pages in a browser, and the tests that every browser must pass."""
import json
import re

from harness import READS_C, VliwTest
from samples import write_samples

GUTTER, MARGIN = 84, 62  # as in layout.js
WIDTHS = 390, 1024, 1280

LONG = "model.encoder.layers.11.self_attention.query_projection.matmul_tile_%s_accumulate"
ODD_NAMES = ["x#1", "x#2", "x", "50% ~done", "a&b", "two  spaces", LONG % "0_0", LONG % "0_1"]
ODD_GRAPH = ('digraph { slots="alu=1,an_engine_with_a_name_that_goes_on_and_on_and_on=1"\n'
             'node [engine=alu]\n' + " -> ".join(f'"{name}"' for name in ODD_NAMES) +
             "\nz [engine=an_engine_with_a_name_that_goes_on_and_on_and_on] }")
WIDE_GRAPH = ('digraph { slots="alu=4" node [engine=alu]\n' +
              "".join(f"first -> node_{i} -> last\n" for i in range(40)) + "}")
FAILING_SWEEP = ["sweep", "sums.vk", "expression", "engines.load.slots=1..3",
                 "engines.alu.slots=1,2", "scratch=1,64", "-m", "priced.yaml"]

# What sticks out of the window, its card or its picture, and text that is too small to read.
# Only code, the graph and the stepper's table may scroll sideways, each within its own box.
FLAWS = """(() => {
  const flaws = [], root = document.documentElement;
  const name = (e) => `${e.closest("[id]")?.id} ${e.localName} "${e.textContent.slice(0, 40)}"`;
  if (root.scrollWidth > root.clientWidth) flaws.push(`the page is ${root.scrollWidth} wide`);
  for (const e of document.body.querySelectorAll("*")) {
    const own = e.getBoundingClientRect();
    if (!own.width || e.closest("option")) continue;
    const frame = (e.parentElement.closest("svg, .card") || root).getBoundingClientRect();
    if (!e.closest("#source, pre, .pans, .reservations, .spoken")) {
      if (own.left < frame.left - 1 || own.right > frame.right + 1) flaws.push(`${name(e)} is out`);
      if (e.clientWidth && e.scrollWidth > e.clientWidth + 1 && !e.ownerSVGElement)
        flaws.push(`${name(e)} overflows`);
    }
    if (![...e.childNodes].some((child) => child.nodeType === 3 && child.data.trim())) continue;
    const scale = e.getScreenCTM ? Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b) : 1;
    const size = parseFloat(getComputedStyle(e).fontSize) * scale;
    if (size < 10) flaws.push(`${name(e)} is ${size} px`);
  }
  return flaws.slice(0, 10);
})()"""


class OpenBrowser:
    """Stands for the one browser that a test file starts."""

    def start(self, driver):
        self.driver = driver

    def __getattr__(self, name):
        return getattr(self.driver, name)


browser = OpenBrowser()


def query(selector):
    return f"document.querySelector({json.dumps(selector)})"


def text(selector):
    return browser.evaluate(f"{query(selector)}.innerText")


def texts(selector):
    return browser.evaluate(
        f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")


def place(selector):
    return browser.evaluate(f"{query(selector)}.getBoundingClientRect().toJSON()")


def box(selector):
    """Its place, once it is in sight."""
    browser.evaluate(f'{query(selector)}.scrollIntoView({{block: "nearest"}})')
    return place(selector)


def middle(selector):
    at = box(selector)
    return at["x"] + at["width"] / 2, at["y"] + at["height"] / 2


def click(selector):
    at = box(selector)
    browser.click(at["x"] + min(at["width"] / 2, 40), at["y"] + at["height"] / 2)


def view():
    first, last = re.search(r"cycles (\S+) to (\S+)", text("#range").replace(",", "")).groups()
    return int(first), int(last)


def point(fraction, down=30):
    """A place on the timeline. By default it is in the first slot."""
    at = box("#timeline")
    return at["x"] + GUTTER + fraction * (at["width"] - GUTTER - MARGIN), at["y"] + down


def picture():
    return browser.evaluate(f"{query('#timeline')}.toDataURL()")


def selected():
    return browser.evaluate(f"{query('#inspector h2')}.firstChild.textContent")


def figures():
    return dict(zip(texts("#inspector dt"), texts("#inspector dd")))


def until(condition):
    """Wait for what the browser does in its own time, such as scrolling."""
    browser.evaluate(f"""new Promise(function wait(done) {{
        {condition} ? done() : requestAnimationFrame(() => wait(done)) }})""")


class PageTest(VliwTest):
    def setUp(self):
        super().setUp()
        write_samples(self)

    def show(self, *args, dark=False, width=1200, height=900, **options):
        done = self.vliw(*args, "-o", "report.html", **options)
        browser.open_report(self.folder / "report.html", dark, width=width, height=height)
        self.addCleanup(self.assert_quiet)
        self.assert_quiet()
        return done

    def open(self, *args, **options):
        return self.show("report", *args, **options)

    def assert_quiet(self):
        self.assertEqual(browser.errors, [])


class InEveryBrowser:
    """A mix-in for a PageTest."""

    def assert_fits(self):
        for width in WIDTHS:
            browser.resize(width, 800)
            self.assertEqual(browser.evaluate(FLAWS), [], f"at {width} px")

    def test_reports_fit_every_window(self):
        runs = [["eytzinger", "-p", "queries=8"], ["gcd", "-p", "n=8"],
                ["transpose", "-m", "banked", "-p", "n=16"],
                ["pipeline", "-m", "dsp", "-p", "rolled=1", "--print", "y"],
                ["loop.vk", "-m", "c62x", "-O"], ["total", "--repack"],
                ["loop.vk", "-m", "c62x", "--steps"],
                ["program.json", "--in", "memory=memory.json"], ["ring.dot"],
                [self.write("odd.dot", ODD_GRAPH)], [self.write("wide.dot", WIDE_GRAPH)]]
        for args in runs + [["insertion-sort.c", "-m", "c62x"]] * READS_C:
            with self.subTest(args):
                self.open(*args, width=WIDTHS[0])
                browser.press("c", "n")
                self.assert_fits()

    def test_sweeps_fit_every_window(self):
        names = ",".join((LONG % i)[-60:] for i in range(3))
        for args in (FAILING_SWEEP, ["sweep", "sums.vk", "n=1..5"],
                     ["sweep", "sums.vk", "n=1,2", f"machine.name={names}"]):
            with self.subTest(args):
                self.show(*args, width=WIDTHS[0])
                self.assert_fits()

    def test_an_error_of_a_sweep_has_room(self):
        self.show(*FAILING_SWEEP)
        for width in WIDTHS:
            browser.resize(width, 800)
            self.assertGreater(place(".error div")["width"], 320)

    def test_zoom_and_pan(self):
        self.open("sums.vk", "-p", "n=400")
        whole, before = view(), picture()
        for _ in range(2):
            browser.wheel(*point(0.999), -240, control=True)
        first, last = view()
        self.assertAlmostEqual(first, 0.75 * whole[1], delta=2)
        self.assertEqual(last, whole[1])
        self.assertNotEqual(picture(), before)
        browser.drag(*point(0.25), point(0.75)[0])
        self.assertAlmostEqual(view()[0], first - (last - first) / 2, delta=2)
        browser.click(*point(0, down=box("#timeline")["height"] - 6))  # the map
        self.assertEqual(view()[0], 0)
        click("#zoom-fit")
        self.assertEqual((view(), picture()), (whole, before))
        click("#zoom-in")
        self.assertAlmostEqual(view()[0], whole[1] / 4, delta=1)

    def test_the_wheel_alone_scrolls_the_page(self):
        self.open("sums.vk", "-p", "n=400", width=1280, height=800)
        click("#zoom-in")
        before, top = view(), browser.evaluate("scrollY")
        browser.wheel(*point(0.5), 120)
        until(f"scrollY > {top}")
        self.assertEqual(view(), before)

    def test_a_click_explains_an_operation_as_the_text_does(self):
        self.open("graph.dot")
        why = self.json("schedule", "graph.dot", "--why", "slow")["why"][0]
        browser.click(*point((why["cycle"] + 2.5) / (view()[1] + 1)))  # the end of its hold
        self.assertEqual(selected(), "slow")
        self.assertIn(why["sentence"], text("#inspector"))
        self.assertEqual([figures()[name] for name in ("cycle", "slot", "holds for", "slack")],
                         ["2", "alu 0", "3", "0 cycles"])
        self.assertEqual(texts("#inspector button"), ["a cycle 0", "sum cycle 8"])
        self.assertIn("slow [engine=alu", text("#source [aria-selected=true]"))
        click("#inspector .chips:last-child button")
        self.assertEqual(selected(), "sum")
        click("#graph #node1")
        self.assertEqual(selected(), "a")

    def test_the_answer_is_in_sight(self):
        for width, height in (1280, 800), (1280, 500), (1024, 768), (390, 844):
            with self.subTest(width=width, height=height):
                self.open("eytzinger", "-p", "queries=8", width=width, height=height)
                browser.evaluate(f"scrollBy(0, Math.max(0, {place('#timeline')['y']} + 60"
                                 " - innerHeight))")
                browser.evaluate(f"{query('#timeline')}.focus({{preventScroll: true}})")
                browser.press("ArrowRight")
                answer, panel = place("#inspector .answer"), place("#inspector")
                self.assertLessEqual(answer["bottom"], min(height, panel["bottom"]))
                if width < 1200:
                    self.assertGreater(panel["top"], place("#timeline")["top"] + 50)

    def test_a_source_line_shows_its_operations(self):
        self.open("sums.vk")
        before = picture()
        click("#line-6")
        self.assertEqual(text("#inspector h2"), "Line 6: 4 operations")
        self.assertNotEqual(picture(), before)
        click("#line-6")
        self.assertEqual(picture(), before)

    def test_search(self):
        self.open("sums.vk", "-p", "n=100")
        browser.press("/", *"WORD")
        self.assertEqual(text("#found"), "100 operations")
        browser.press("Enter", shift=True)
        self.assertEqual(text("#found"), "100 of 100 operations")
        self.assertTrue(0 < view()[0] <= int(figures()["cycle"]) <= view()[1])
        browser.press(*"c+")  # text here, and not commands
        self.assertEqual(text("#found"), "0 operations")
        browser.press("Escape", "0")  # and commands again
        self.assertEqual((view()[0], browser.evaluate(f"{query('#search')}.value")), (0, ""))
        browser.press("/", *"stor")
        self.assertEqual(text("#found"), "100 operations")

    def test_next_and_previous_go_on_from_the_readers_place(self):
        self.open("sums.vk", "-p", "n=100")
        browser.press("+", "+")
        first, last = view()
        browser.press("/", *"word")
        click("#next")
        self.assertEqual(int(figures()["cycle"]), first)
        click("#next")
        click("#next")
        click("#previous")
        self.assertEqual(int(figures()["cycle"]), first + 1)
        click("#inspector .chips:last-child button")  # its user, which is no match
        cycle = int(figures()["cycle"])
        browser.press("n")
        self.assertIn(int(figures()["cycle"]), (cycle, cycle + 1))
        browser.evaluate(f"{query('#timeline')}.focus()")
        browser.press("Home", "n")
        self.assertEqual(text("#found"), "1 of 100 operations")

    def test_the_keyboard_alone(self):
        self.open("graph.dot")
        for stop in "timeline", "source":
            for _ in range(12):
                if browser.evaluate("document.activeElement.id") != stop:
                    browser.press("Tab")
            if stop == "timeline":
                visited = [browser.press(key) or selected() for key in
                           ("ArrowRight", "ArrowRight", "ArrowUp", "ArrowRight", "ArrowDown")]
                self.assertEqual(visited, ["a", "b", "slow", "sum", "keep"])
                browser.press("Escape", "+", "Home")
                self.assertEqual(view(), (0, 4))
                browser.press("ArrowRight", shift=True)
                self.assertEqual(view(), (1, 6))
                browser.press("0", "c", "n", "n")
                self.assertEqual((view(), selected()), ((0, 9), "slow"))
        browser.press("Home", "ArrowDown", "ArrowDown", "Enter")
        self.assertEqual(text("#inspector h2"), "Line 3: 2 operations")

    def test_the_stepper(self):
        args = ["expression", "--steps"]
        steps = self.json("schedule", *args)["steps"]["parts"][0]["attempts"][0]["steps"]
        self.open(*args, width=WIDTHS[0])
        timeline = view()

        def assert_at(step):
            self.assertEqual(text("#stepper .story p"), step["text"])
            self.assertTrue(text("#stepper td .chosen").startswith(step["label"]))
            self.assertEqual(len(texts("#stepper li.operation")), len(step["ready"]))

        click("#stepper button:last-child")
        assert_at(steps[1])
        browser.press("ArrowRight", "ArrowRight", "ArrowLeft")
        assert_at(steps[2])
        slider = box("#stepper input")
        browser.click(slider["right"] - 2, slider["y"] + slider["height"] / 2)
        assert_at(steps[-1])
        browser.press("ArrowLeft")  # one step, although a slider takes the key by itself too
        assert_at(steps[-2])
        browser.press("Home")
        assert_at(steps[0])
        self.assertEqual(view(), timeline)

    def test_a_dark_sweep_has_dark_pictures(self):
        style = f"getComputedStyle({query('svg')}).filter"
        for dark in False, True:
            self.show("sweep", "sums.vk", "n=1,2", dark=dark)
            self.assertEqual("invert" in browser.evaluate(style), dark)

    def test_the_page_says_what_is_assumed(self):
        graph = 'digraph { "<i>" [label=mul]; "<i>" -> "<i>" }'
        self.open(self.write("g.dot", graph), "--infer-distances")
        self.assertIn("assumes a distance of 1", text("#verdict"))
        self.assertIn("is assumed for <i> → <i>.", text("#loop-0"))

    def test_the_graph_zooms_and_pans(self):
        self.open(self.write("wide.dot", WIDE_GRAPH))
        x, y = middle(".pans")
        start, timeline = place(".pans svg"), view()
        browser.drag(x, y, x - 100)
        moved = place(".pans svg")
        self.assertAlmostEqual(moved["x"], start["x"] - 100, delta=2)
        browser.wheel(x, y, -240, control=True)
        zoomed = place(".pans svg")
        self.assertAlmostEqual(zoomed["width"], 2 * start["width"], delta=2)
        self.assertAlmostEqual(x - zoomed["x"], 2 * (x - moved["x"]), delta=4)
        browser.press("-")
        self.assertLess(place(".pans svg")["width"], zoomed["width"])
        self.assertEqual(view(), timeline)
        click("#graph button:last-child")
        self.assertLessEqual(place(".pans svg")["width"], place(".pans")["width"])
