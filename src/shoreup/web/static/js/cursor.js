// Moving through the cells of a CSS grid with the arrow keys. Only the current cell is a tab stop.

export function cursorOver(container) {
  let at = 0;
  const cells = () => [...container.children];
  const columns = () => getComputedStyle(container).gridTemplateColumns.split(" ").length;

  function moveTo(index) {
    const cell = cells()[index];
    if (cell) at = index; // a window without the focus may send no focus events
    cell?.focus({ preventScroll: true });
    cell?.scrollIntoView({ block: "nearest" });
  }

  container.addEventListener("focusin", (event) => {
    at = cells().findIndex((cell) => cell.contains(event.target));
    cells().forEach((cell, index) => (cell.tabIndex = index === at ? 0 : -1));
  });

  return {
    at: () => at,
    moveTo,
    keys: {
      ArrowLeft: () => moveTo(at - 1),
      ArrowRight: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - columns()),
      ArrowDown: () => moveTo(Math.min(at + columns(), cells().length - 1)),
      Home: () => moveTo(0),
      End: () => moveTo(cells().length - 1),
    },
  };
}
