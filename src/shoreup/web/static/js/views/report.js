// The report, in a frame that can run no script.

import { button, fill, h } from "../dom.js";
import { exportModel } from "../exporting.js";
import { project } from "../project.js";

export function reportView(view) {
  const open = h("a.button", { href: "report", target: "_blank" }, "Open in a new tab", h("kbd", "O"));
  const download = h(
    "a.button",
    { href: "report", download: `${project.name}-report.html` },
    "Download",
    h("kbd", "D"),
  );
  const spinner = h("div.spinner.floating");
  fill(
    view.root,
    h("iframe", { src: "report", title: "Report", sandbox: "", onload: () => spinner.remove() }),
    spinner,
    h("footer", open, download, button(".primary", "Export the model", "E", exportModel)),
  );
  view.keys = { o: () => open.click(), d: () => download.click(), e: exportModel };
}
