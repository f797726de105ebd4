// Which tiles a person has had the chance to see. Only those may become a "no" without a click.

export const GLANCE_MS = 350; // also longer than a double press of Enter
const ENOUGH = 0.7;

/** A tile gets data-shown once its item has loaded and most of it has stayed in view for a glance. */
export function watchSight(scroller, tiles) {
  const inView = new Set();
  const timers = new Map();

  function reconsider(tile) {
    if (!inView.has(tile) || tile.querySelector(".item").dataset.state !== "ready") {
      clearTimeout(timers.get(tile));
      timers.delete(tile);
    } else if (!timers.has(tile)) {
      timers.set(
        tile,
        setTimeout(() => tile.toggleAttribute("data-shown", true), GLANCE_MS),
      );
    }
  }

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRect, boundingClientRect } of entries) {
        const room = Math.min(boundingClientRect.height, scroller.clientHeight);
        inView[intersectionRect.height > ENOUGH * room ? "add" : "delete"](target);
        reconsider(target);
      }
    },
    { threshold: Array.from({ length: 11 }, (_, tenth) => tenth / 10) },
  );
  for (const tile of tiles) {
    observer.observe(tile);
    tile.querySelector(".item").addEventListener("settled", () => reconsider(tile));
  }
}
