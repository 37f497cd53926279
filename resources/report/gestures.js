// The mouse, touch and keyboard gestures of a chart. They are those of the window.

const MIN_DRAG = 6;
const MIN_BOX_HEIGHT = 16;

function listenForGestures(chart) {
  const plot = chart.plot;
  let drag = null;
  const placeOf = (event) => {
    const bounds = plot.getBoundingClientRect();
    return { x: event.clientX - bounds.left, y: event.clientY - bounds.top };
  };
  // A flat drag selects only a range of x, and y then fits what is in it.
  const boxTo = (end, event) => {
    const { box } = chart.frame;
    const isFlat = Math.abs(end.y - drag.y) < MIN_BOX_HEIGHT || event.pointerType === "touch";
    const [left, right] = [drag.x, end.x].map((x) => clamp(x, box.left, box.right));
    const [top, bottom] = isFlat ? [box.top, box.bottom] : [drag.y, end.y].map((y) => clamp(y, box.top, box.bottom));
    return { left, right, top, bottom, isFlat };
  };

  plot.addEventListener("pointerdown", (event) => {
    if (!chart.frame || event.button > 1) return;
    chart.hover(placeOf(event), event.pointerType === "touch");
    if (!chart.canZoom) return;
    drag = { ...placeOf(event), frame: chart.frame, pans: event.shiftKey || event.button === 1, hasMoved: false };
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (!chart.frame) return;
    const place = placeOf(event);
    if (drag && Math.abs(place.x - drag.x) >= MIN_DRAG) drag.hasMoved = true;
    if (!drag?.hasMoved) chart.hover(place, event.pointerType === "touch");
    else if (drag.pans) chart.pan(drag.frame, place.x - drag.x, place.y - drag.y);
    else chart.showSelection(boxTo(place, event));
  });
  plot.addEventListener("pointerup", (event) => {
    if (drag?.hasMoved && !drag.pans) {
      const box = boxTo(placeOf(event), event);
      chart.zoomTo(chart.frame.x.between(box.left, box.right), box.isFlat ? null : chart.frame.y.between(box.top, box.bottom));
    }
    drag = null;
  });
  plot.addEventListener("pointercancel", () => {
    drag = null;
    chart.endHover();
  });
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || chart.endHover());
  plot.addEventListener("blur", () => chart.endHover());
  plot.addEventListener("dblclick", () => chart.fit());
  plot.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !chart.frame) return;
    event.preventDefault();
    chart.zoomAt(placeOf(event).x, Math.exp(-clamp(event.deltaY, -40, 40) / 100));
  }, { passive: false });
  plot.addEventListener("keydown", (event) => {
    if (chart.frame && !(event.ctrlKey || event.metaKey || event.altKey) && handleKey(chart, event)) event.preventDefault();
  });
}

// Returns whether the key has a meaning in a chart.
function handleKey(chart, event) {
  const { box } = chart.frame;
  const width = box.right - box.left;
  const pointer = chart.pointer ?? { x: box.left + width / 2, y: (box.top + box.bottom) / 2 };
  const move = (direction) => {
    if (event.shiftKey) chart.pan(chart.frame, (-direction * width) / 5, 0);
    else chart.hover({ x: clamp(pointer.x + (direction * width) / 50, box.left, box.right), y: pointer.y });
  };
  const moveDown = (pixels) => chart.hover({ x: pointer.x, y: clamp(pointer.y + pixels, box.top, box.bottom) });
  const actions = {
    "+": () => chart.zoomAt(pointer.x, 1.5),
    "=": () => chart.zoomAt(pointer.x, 1.5),
    "-": () => chart.zoomAt(pointer.x, 1 / 1.5),
    f: () => chart.fit(),
    arrowleft: () => move(-1),
    arrowright: () => move(1),
    enter: () => chart.setLarge(true),
    escape: () => chart.setLarge(false),
    // Up and Down scroll the page, until Left or Right has started to read values.
    ...(chart.pointer && { arrowup: () => moveDown(-10), arrowdown: () => moveDown(10) }),
  };
  const action = actions[event.key.toLowerCase()];
  action?.();
  return Boolean(action);
}
