"""Makes receipt.png from the page of the demo's stale pass. Needs Chromium on the PATH."""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import ViewportSize, sync_playwright

from sayso.demo.scenes import play
from sayso.report.page import receipt_page

VIEW = ViewportSize(width=920, height=1400)
SCALE = 1.5


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Chromium is not on the PATH")
    scene = next(each for each in play() if each.name == "stale-pass")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport=VIEW, device_scale_factor=SCALE)
        page.set_content(receipt_page(scene.receipt, scene.seal))
        end = page.locator("details").first.evaluate("each => each.getBoundingClientRect().top")
        page.set_viewport_size(ViewportSize(width=VIEW["width"], height=int(end) + 2))
        shot = Image.open(io.BytesIO(page.screenshot()))
    small = shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(Path(__file__).with_name("receipt.png"), optimize=True)


if __name__ == "__main__":
    main()
