// Mouse, touch and keyboard, turned into drag, slide, zoom, point and choose.
// Places are in pixels from the middle of the stage.

const TAP_PX = 5;
const KEY_PX = 24;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };
const MIDDLE = { x: 0, y: 0 };

function followPointers(stage, placeOf, act) {
  const held = new Map();
  let travelPx = 0;

  stage.addEventListener("pointerdown", (event) => {
    stage.setPointerCapture(event.pointerId);
    travelPx = held.size ? Infinity : 0;
    held.set(event.pointerId, placeOf(event));
  });
  stage.addEventListener("pointermove", (event) => {
    const [before, now] = [held.get(event.pointerId), placeOf(event)];
    if (!before) return act.point(now);
    const other = [...held.values()].find((place) => place !== before);
    const [right, down] = [now.x - before.x, now.y - before.y];
    held.set(event.pointerId, now);
    travelPx += Math.hypot(right, down);
    if (!other) return (event.shiftKey ? act.slide : act.drag)(right, down);
    const gap = (place) => Math.max(Math.hypot(place.x - other.x, place.y - other.y), 1);
    act.slide(right / 2, down / 2);
    act.zoom(gap(now) / gap(before), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
  });
  stage.addEventListener("pointerup", (event) => {
    if (held.delete(event.pointerId) && travelPx < TAP_PX) act.choose(placeOf(event));
  });
  stage.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  stage.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "mouse") act.point(null);
  });
}

function followKeys(stage, act) {
  stage.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key]?.map((part) => part * KEY_PX);
    if (arrow) (event.shiftKey ? act.slide : act.drag)(...arrow);
    else if (event.key in ZOOM_KEYS) act.zoom(ZOOM_KEYS[event.key], MIDDLE);
    else if (event.key === "0") act.reset();
    else if (event.key === "Enter") act.choose(MIDDLE);
    else return;
    event.preventDefault();
    act.point(MIDDLE);
  });
}

export function followGestures(stage, act) {
  function placeOf({ clientX, clientY }) {
    const box = stage.getBoundingClientRect();
    return { x: clientX - box.left - box.width / 2, y: clientY - box.top - box.height / 2 };
  }

  function wheel(event) {
    event.preventDefault();
    act.zoom(Math.exp(-event.deltaY / 600), placeOf(event));
  }

  followPointers(stage, placeOf, act);
  followKeys(stage, act);
  stage.addEventListener("wheel", wheel, { passive: false });
}
