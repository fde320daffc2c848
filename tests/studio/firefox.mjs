// Watches a preview and edits a line in Firefox, and reports what it saw.

import puppeteer from "puppeteer-core";

const [executablePath, preview, editor] = process.argv.slice(1);
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  headless: false, // without a window it has no WebGL on Linux
  extraPrefsFirefox: { "media.navigator.streams.fake": true, "media.navigator.permission.disabled": true },
});
const seen = { faults: [] };
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => seen.faults.push(error.message));
  await page.setViewport({ width: 1000, height: 600 });
  const until = (condition) => page.waitForFunction(condition);
  const text = (id) => page.$eval(`#${id}`, (found) => found.textContent);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const holding = async (key, act) => {
    await page.keyboard.down(key);
    await act();
    await page.keyboard.up(key);
  };
  const picture = async () => {
    await page.evaluate("new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))");
    return (await page.$("#actors")).screenshot({ encoding: "base64" });
  };

  await page.goto(preview);
  await page.waitForSelector("#words span");
  seen.rest = await picture();
  await holding("Shift", () => press("ArrowRight", "ArrowRight"));
  seen.speaking = await picture();
  await press(" ");
  await until("time.textContent === document.getElementById('length').textContent.slice(3) || !problem.hidden");
  seen.previewProblem = await text("problem-text");

  await page.goto(editor);
  await page.waitForSelector("#stage[aria-busy=false]");
  await page.click("#clear");
  const { x, y, width } = await (await page.$("#lanes")).boundingBox();
  await holding("Shift", async () => {
    await page.mouse.move(x + width / 4, y + 40);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 40, { steps: 2 });
    await page.mouse.up();
  });
  await press("i");
  await page.keyboard.type("D AO R\n");
  await press("e");
  await page.click("#tabs [value=drawing]");
  await page.locator("#drawings [value=H]").click();
  await holding("Control", () => press("s"));
  await until("document.getElementById('status').textContent === 'Saved'");
  await page.click("#export");
  await until("command.textContent");
  seen.command = await text("command");
  await press("Escape");
  seen.editorProblem = await text("problem-text");
} finally {
  await browser.close();
}
console.log(`REPORT ${JSON.stringify(seen)}`);
