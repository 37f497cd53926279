"""The manual's picture of a report."""

import tempfile
from pathlib import Path

from PIL import Image

from tbdesk.demo import write_demo
from tests.support.browser import chromium
from tests.support.places import ROOT
from tests.support.reports import report_of


def main():
    picture = ROOT / "docs/images/report.png"
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        write_demo(str(logs := Path(scratch, "demo")))
        flags = "--runs", "seed|fp16", "--smoothing", "0.9", "--note", "600=halfway", "--title", "Three optimizers"
        browser.open(report_of(Path(scratch), logs, *flags).path, (1400, 820))
        browser.point_at(browser.find(".plot"), 330, 0.88).perform()
        browser.driver.save_screenshot(picture)
    Image.open(picture).convert("RGB").save(picture, optimize=True)


if __name__ == "__main__":
    main()
