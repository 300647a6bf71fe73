"""A program on a real terminal: tmux, with a socket of its own and none of the user's settings."""

import os
import subprocess
import tempfile

from harness import eventually


class Terminal:
    def __init__(self, command, folder, environment):
        # A socket's path must be short.
        self._sockets = tempfile.TemporaryDirectory()
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._sockets.name}/tmux"]
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"} | environment
        self._run("new-session", "-d", "-x", "200", "-y", "60", "-c", folder, *command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        subprocess.run([*self._tmux, "kill-server"], capture_output=True, check=False)
        self._sockets.cleanup()

    def _run(self, *args):
        return subprocess.check_output([*self._tmux, *args], env=self._environment, text=True)

    def type(self, text, *keys):
        self._run("send-keys", "-l", text)
        self.press(*keys)

    def press(self, *keys):
        if keys:
            self._run("send-keys", *keys)

    def await_text(self, *texts):
        def shown():
            screen = self._run("capture-pane", "-p")
            assert all(text in screen for text in texts), screen
            return screen

        return eventually(shown, timeout=40)
