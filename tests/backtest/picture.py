"""Takes the manual's picture of the page, from composed issues: python -m tests.backtest.picture"""

import json
import tempfile
from pathlib import Path

from tests.backtest.past import composed, run
from tests.support.browser import open_page

PICTURE = Path(__file__).parents[2] / "docs/images/backtest.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open_page(viewport={"width": 1200, "height": 800}) as page:
        export, html = Path(folder, "composed-example.json"), Path(folder, "page.html")
        export.write_text(json.dumps(composed(1500)))
        run("backtest", "--from", export, "--html", html)
        page.goto(html.as_uri())
        second = page.locator(".issue").nth(1).bounding_box()
        area = {"x": 0, "y": 0, "width": 1200, "height": second["y"] + second["height"]}
        page.screenshot(path=PICTURE, full_page=True, clip=area)
