"""Uses the flame graph of two-parents in headless Chromium, and prints each check that passes.

Chromium is driven over a pipe, with the DevTools protocol. Usage: browser.py FILE.svg
"""
import fcntl
import json
import os
import pathlib
import subprocess
import sys
import tempfile

OFFLINE = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, directory):
        requests, self.requests = os.pipe()
        replies, replies_end = os.pipe()

        def place_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (requests, replies_end)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        options = ["--remote-debugging-pipe", f"--user-data-dir={directory}", *OFFLINE]
        if os.geteuid() == 0:
            options.append("--no-sandbox")
        self.process = subprocess.Popen(["chromium", *options, "--window-size=1200,800"],
                                        preexec_fn=place_pipes, close_fds=False,
                                        stderr=subprocess.DEVNULL)
        os.close(replies_end)
        self.replies = open(replies, "rb")
        self.session = {}
        self.calls = 0

    def receive(self):
        message = bytearray()
        while (byte := self.replies.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            message += byte
        reply = json.loads(message)
        assert "error" not in reply and reply.get("method") != "Runtime.exceptionThrown", reply
        return reply

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        return reply["result"]

    def open(self, path):
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", targetId=page["targetId"], flatten=True)
        self.call("Runtime.enable")
        self.call("Page.navigate", url=pathlib.Path(path).resolve().as_uri())
        is_loaded = "location.protocol == 'file:' && document.readyState == 'complete'"
        while not self.evaluate(is_loaded):
            pass

    def close(self):
        os.close(self.requests)
        self.process.wait()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def point_at(self, element, *events):
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        for event in ("mouseMoved", *events):
            self.call("Input.dispatchMouseEvent", type=event, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def click(self, element):
        self.point_at(element, "mousePressed", "mouseReleased")

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)


def by_id(name):
    return f"document.getElementById('{name}')"


def box_of(name):
    """The widest frame of that name."""
    return f"""Array.from(document.querySelectorAll('.frame'))
        .filter(frame => frame.querySelector('text').textContent == '{name}')
        .sort((a, b) => b.dataset.weight - a.dataset.weight)[0].querySelector('rect')"""


def check(name, passed):
    assert passed, name
    print(name)


def use(browser):
    def share(name):
        width, full = (browser.evaluate(f"{box_of(each)}.getBoundingClientRect().width")
                       for each in (name, "all"))
        return width / full

    def colour(name):
        text = browser.evaluate(f"getComputedStyle({box_of(name)}).fill")
        return [int(part) for part in text.removeprefix("rgb(").removesuffix(")").split(",")]

    def search(text):
        browser.press("Escape")
        browser.evaluate("document.activeElement?.blur()")
        browser.press("/")
        browser.call("Input.insertText", text=text)
        return float(browser.evaluate(f"{by_id('matched')}.textContent").split()[1].rstrip("%"))

    check("widths", 0.69 < share("heavy_parent") < 0.81 and 0.19 < share("light_parent") < 0.31)
    awaiter, running = colour("heavy_parent"), colour("leaf")
    check("colours", awaiter[2] > awaiter[0] and running[0] > running[2])

    browser.point_at(box_of("light_parent"))
    details = browser.evaluate(f"{by_id('details')}.textContent")
    check("tooltip", details.startswith("light_parent (awaiting; "))

    browser.click(box_of("light_parent"))
    check("zoom", share("light_parent") > 0.99 and share("heavy_parent") == 0)
    browser.click(by_id("reset"))
    check("reset", share("light_parent") < 0.31 < share("heavy_parent"))

    check("search", 69 < search("HEAVY") < 81)
    check("highlight", colour("heavy_parent") != awaiter and colour("leaf") == running)
    check("nested", 95 < search("a") <= 100)
    check("literal", search("Task<void>::run") > 95 and search(".*") == 0 and search("((") == 0)


with tempfile.TemporaryDirectory(dir=".", ignore_cleanup_errors=True) as user_data:
    chromium = Browser(user_data)
    try:
        chromium.open(sys.argv[1])
        use(chromium)
    finally:
        chromium.close()
