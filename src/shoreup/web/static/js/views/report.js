// The report, in a frame that can run no script.

import { fill, h } from "../dom.js";
import { project } from "../project.js";

export function reportView(view) {
  const open = h("a.button", { href: "report", target: "_blank" }, "Open in a new tab", h("kbd", "O"));
  const download = h(
    "a.button.primary",
    { href: "report", download: `${project.name}-report.html` },
    "Download",
    h("kbd", "D"),
  );
  const spinner = h("div.spinner.floating");
  const exporting = h("span", "To take the model with you: ", h("code", "shoreup export DIR --out MODEL"));
  fill(
    view.root,
    h("iframe", { src: "report", title: "Report", sandbox: "", onload: () => spinner.remove() }),
    spinner,
    h("footer", h("div.hints", exporting), open, download),
  );
  view.keys = { o: () => open.click(), d: () => download.click() };
}
