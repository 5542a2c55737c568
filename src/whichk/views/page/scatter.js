// The map of the rows. `hover` gets the place of the point under the pointer, or -1, and the event.

function scatterChart(width, height, words, plane, { labels, colours, spots, outliers }, hover) {
  const widest = Math.max(0, ...plane.ticks[1].map(([, text]) => text.length));
  const box = [plane.axes[1] ? 28 + 7 * widest : 1, 1, width - 1, height - (plane.axes[0] ? 40 : 1)];
  const [left, top, right, bottom] = box;
  const room = [right - left - 36, bottom - top - 48];
  const spans = [0, 1].map((axis) => extent(plane.points.map((point) => point[axis])));
  const zoom = Math.min(...spans.map(([, high], axis) => room[axis] / (high || 1)));
  const half = spans.map(([, high], axis) => (plane.to_scale ? high * zoom : room[axis]) / 2);
  const [middleX, middleY] = [(left + right) / 2, (top + bottom) / 2 + 4];
  const x = scale(spans[0], [middleX - half[0], middleX + half[0]]);
  const y = scale(spans[1], [middleY + half[1], middleY - half[1]]);
  const places = plane.points.map(([across, up]) => [x(across), y(up)]);

  // Each cluster's points are one path of dots, so that thousands redraw at once.
  const paths = colours.map(() => "");
  places.forEach(([across, up], i) => (paths[labels[i]] += `M${across.toFixed(1)} ${up.toFixed(1)}h0`));
  const dot = Math.max(3.2, Math.min(7, (0.28 * width) / Math.sqrt(labels.length)));
  const apart = (marks, at, gap) => {
    let last = -Infinity;
    return marks.filter(([place, text]) => Math.abs(at(place) - last) > gap(text) && (last = at(place)));
  };
  const fitted = (text, length) => (6.4 * text.length > length ? text.split(":")[0] : text);
  const node = chart(
    width,
    height,
    words.map_alt,
    apart(plane.ticks[0], x, (text) => 8 * text.length + 8).map(([place, text]) => [
      svg("line", { class: "grid", x1: x(place), x2: x(place), y1: top, y2: bottom }),
      caption(x(place), bottom + 15, "middle", text, { class: "tick" }),
    ]),
    apart(plane.ticks[1], y, () => 16).map(([place, text]) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(place), y2: y(place) }),
      caption(left - 6, y(place) + 4, "end", text, { class: "tick" }),
    ]),
    svg("rect", { class: "frame", x: left, y: top, width: right - left, height: bottom - top, rx: 6 }),
    paths.map((d, i) => svg("path", { class: "dots", d, stroke: colours[i], "stroke-width": dot, "data-cluster": i })),
    outliers.map((i) => svg("circle", { class: "outlier", stroke: colours[labels[i]], "data-cluster": labels[i], cx: places[i][0], cy: places[i][1], r: dot / 2 + 2.5 })),
    colours.length > 1 && numbers(spots.map((spot) => spot && [x(spot[0]), y(spot[1])]), colours.length > 12 ? 11 : 15, box),
    caption(middleX, height - 5, "middle", fitted(plane.axes[0], right - left)),
    caption(0, 0, "middle", fitted(plane.axes[1], bottom - top), { transform: `translate(12 ${middleY}) rotate(-90)` }),
  );

  function point(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(node.getScreenCTM().inverse());
    const gaps = places.map(([across, up]) => Math.hypot(across - at.x, up - at.y));
    const least = Math.min(...gaps);
    hover(least < 24 ? gaps.indexOf(least) : -1, event);
  }
  const leave = (event) => event.pointerType === "touch" || hover(-1, event);
  return filled(node, { onpointermove: point, onpointerdown: point, onpointerleave: leave });
}
