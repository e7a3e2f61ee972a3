"""The report's page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.cli.shell import TEXT, TIMEOUT, put, run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
NAME = "<img src=x onerror=alert(1)>$a_b$ " + "long" * 30
MARKUP = "</pre><script>document.title = 'ran'</script>"
# The page allows no script, so a second page holds it in frames of each width and measures it.
PROBE = """<body><iframe src="page.html" width="360"></iframe><iframe src="page.html" width="1280"></iframe><script>
onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: page.querySelectorAll("script, img, link, iframe").length,
    heading: page.querySelector("h2").textContent,
    excerpt: page.querySelector("pre").textContent,
    plots: [...page.querySelectorAll("[role=img]")].map(plot => plot.ariaLabel),
    label_height: Math.min(...[...page.querySelectorAll("svg text")].map(text => text.getBoundingClientRect())
      .filter(box => box.width > box.height).map(box => box.height)),
  }));
  document.body.textContent = JSON.stringify(found);
};
</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_page_fits_a_phone_and_a_desktop_and_keeps_input_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(NAME, TEXT + MARKUP.encode() + TEXT)
    assert run("report", "-m", "kt", "--order", "0", "--order", "1", "--html", "page.html", NAME).status == 0
    put("probe.html", PROBE.encode())
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        CHROMIUM,
        *FLAGS.split(),
        *as_root,
        f"--user-data-dir={tmp_path}/profile",
        f"file://{tmp_path}/probe.html",
    ]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True).stdout
    phone, desktop = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
    for page in phone, desktop:
        assert page["overflow"] == page["foreign"] == 0 and page["label_height"] >= 8
        assert page["heading"].startswith(NAME) and MARKUP in page["excerpt"]
        for title in "Cumulative regret", "Code length against order", "The bit budget", "Bits per byte":
            assert any(plot.startswith(title) for plot in page["plots"])
