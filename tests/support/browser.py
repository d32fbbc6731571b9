"""Headless Chromium, driven through its DevTools pipe, which needs neither a library nor a port."""

import base64
import itertools
import json
import os
import shutil
import subprocess

from tests.support.project import eventually

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe""".split()  # noqa: SIM905

_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowDown": 40}


class Browser:
    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        assert program, "Chromium is not on PATH; `make setup` installs it"
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads requests from descriptor 3, and writes replies to 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags, "about:blank"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._numbers, self._unread, self._session, self._events = itertools.count(1), b"", {}, []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.communicate(timeout=60)  # It leaves when its pipe closes.

    def call(self, method, **params):
        number = next(self._numbers)
        self._process.stdin.write(
            json.dumps({"id": number, "method": method, "params": params} | self._session).encode()
        )
        self._process.stdin.write(b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, fragment="", width=1400):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        for url in ("about:blank", f"{path.as_uri()}#{fragment}"):
            self._events.clear()
            self.call("Page.navigate", url=url)
            while not self._seen("Page.loadEventFired"):
                self._receive()

    def until(self, expression):
        eventually(lambda: self.value(expression), every=0.01)

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF", preferCSSPageSize=True)["data"])

    def value(self, expression):
        """Once the page has drawn what was due."""
        later = f"new Promise(requestAnimationFrame).then(() => {expression})"
        reply = self.call("Runtime.evaluate", expression=later, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector, of="textContent"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.{of})")

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            for kind in ("keyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text,
                    windowsVirtualKeyCode=_KEY_CODES.get(key, 0),
                )

    def type(self, selector, text):
        """In place of what the field holds."""
        self.value(f"document.querySelector({json.dumps(selector)}).select()")
        self.focus(selector)
        self.call("Input.insertText", text=text)

    def click(self, selector):
        self.drag(selector, 0.5, 0.5)

    def drag(self, selector, start, end):
        """With the mouse, between two fractions of the node's width."""
        node = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{node}.scrollIntoView({{block: 'center'}})")
        box = self.value(f"{node}.getBoundingClientRect().toJSON()")
        for kind, at in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            point = {"x": box["x"] + at * box["width"], "y": box["y"] + box["height"] / 2}
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def complaints(self):
        """Exceptions, breaches of the page's policy, and requests for anything but the page, since it was opened."""
        requests = self._seen("Network.requestWillBeSent")
        return self._seen("Runtime.exceptionThrown") + self._seen("Log.entryAdded") + requests[1:]

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium has gone"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        self._events.append(json.loads(text))
        return self._events[-1]
