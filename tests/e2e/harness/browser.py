"""Chromium, driven through its DevTools protocol, on a network of its own that leads nowhere."""

import base64
import itertools
import json
import select
import subprocess
from contextlib import ExitStack

from lab.images import rootfs

# The protocol's pipes are the descriptors 3 and 4.
_START = """mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; mount -t tmpfs tmpfs "$0/tmp"
exec chroot "$0" env -i HOME=/tmp PATH=/usr/bin chromium-headless-shell --no-sandbox --disable-gpu \
  --disable-dev-shm-usage --remote-debugging-pipe --window-size=1400,900 3<&0 4>&1 </dev/null >&2"""


class Browser(ExitStack):
    def __init__(self, page: str) -> None:
        super().__init__()
        sealed = ("unshare", "--net", "--mount", "--pid", "--kill-child")
        self._process = self.enter_context(
            subprocess.Popen(
                [*sealed, "sh", "-ec", _START, rootfs.browser()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
        )
        self.callback(self._process.kill)
        self._numbers, self._received, self._session = itertools.count(1), b"", {}
        self.events = []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        self.call(
            "Page.navigate", url="data:text/html;base64," + base64.b64encode(page.encode()).decode()
        )
        self.evaluate(
            'new Promise(go => document.readyState == "complete" ? go() : onload = () => go())'
        )

    def _next_message(self):
        while b"\0" not in self._received:
            assert select.select([self._process.stdout], [], [], 60)[0], "the browser is silent"
            more = self._process.stdout.read(1 << 16)
            assert more, "the browser has ended"
            self._received += more
        message, _, self._received = self._received.partition(b"\0")
        return json.loads(message)

    def call(self, method, **parameters):
        request = {"id": next(self._numbers), "method": method, "params": parameters}
        self._process.stdin.write(json.dumps(request | self._session).encode() + b"\0")
        while (message := self._next_message()).get("id") != request["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression):
        """Its value for each element `e` that is shown."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => {expression})")

    def click(self, selector):
        middle = "(r => [r.x + r.width / 2, r.y + r.height / 2])(e.getBoundingClientRect())"
        [(x, y)] = self.each(selector, f"(e.scrollIntoView(), {middle})")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        self.click(selector)
        self.call("Input.insertText", text=text)

    def complaints(self):
        """Errors, dialogs, and requests for anything but the page itself."""
        bad = ("Log.entryAdded", "Runtime.exceptionThrown", "Page.javascriptDialogOpening")
        requests = [each for each in self.events if each["method"] == "Network.requestWillBeSent"]
        return [each for each in self.events if each["method"] in bad] + requests[1:]
