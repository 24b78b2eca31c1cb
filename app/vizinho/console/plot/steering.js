// Moving the query by pointer or keyboard.

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1] };

/** `click` gets the shares across and up the plotting area; `step` gets an axis and a sign. */
export function steer(element, { click, step, canDrag }) {
  function point({ clientX, clientY }) {
    const area = element.querySelector("[data-layer=rows] .nsewdrag")?.getBoundingClientRect();
    if (!area) return;
    const shares = [(clientX - area.left) / area.width, (area.bottom - clientY) / area.height];
    if (shares.every((share) => share >= 0 && share <= 1)) click(shares);
  }
  // A finger that lands on the plot may be about to scroll, so only its release counts.
  const isMouse = (event) => event.pointerType === "mouse";
  const isHeld = (event) => isMouse(event) && event.buttons === 1;
  element.addEventListener("pointerdown", (event) => isHeld(event) && point(event));
  element.addEventListener("pointermove", (event) => isHeld(event) && canDrag() && point(event));
  element.addEventListener("pointerup", (event) => isMouse(event) || point(event));
  // Plotly cancels the press that would give the focus, and with it the arrow keys.
  element.addEventListener("pointerup", () => element.focus({ preventScroll: true }));
  element.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    step(...ARROWS[event.key]);
  });
}
