// The curve and the lines of a series, as SVG drawn for the width that it will have.

const LEFT = 50;
const BADGE = 20; // the room for a line's number

function chart(width, height, label, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...children);
}

const polyline = (points, attributes) => svg("polyline", { points: points.join(" "), ...attributes });
const caption = (x, y, anchor, text, more) => svg("text", { x, y, "text-anchor": anchor, ...more }, text);

function gridLines(values, y, right, format = brief) {
  return values.map((value) => [
    svg("line", { class: "grid", x1: LEFT, x2: right, y1: y(value), y2: y(value) }),
    caption(LEFT - 6, y(value) + 4, "end", format(value)),
  ]);
}

function heightScale(values, log, range) {
  const positive = values.filter((value) => value > 0);
  if (!log || !positive.length) {
    const [least, most] = extent(values);
    const span = [least > 0.8 * most ? least : 0, most];
    return [scale(span, range), ticks(span, 5)];
  }
  const [low, high] = extent(positive);
  const powers = [Math.log10(low), Math.log10(high)];
  const place = scale(powers, range);
  const marks =
    high > 200 * low
      ? ticks(powers, 6, 1).map((power) => 10 ** power)
      : [0, 1, 2, 3].map((i) => Number((low * (high / low) ** ((i + 0.3) / 3.6)).toPrecision(2)));
  return [(value) => place(Math.log10(Math.max(value, low))), marks.filter((mark) => mark >= low && mark <= high)];
}

// Inertia by k, above the rule's evidence for each k. `pick` gets the k under a click.
function curveChart(width, words, { ks, inertia, chosen, answer, log, pick }) {
  const [height, right, floor] = [380, width - 14, 342];
  const scored = ks.filter((k) => k in answer.evidence);
  const step = (right - LEFT) / (ks.at(-1) - ks[0] + 1);
  const x = scale(extent(ks), [LEFT + step / 2, right - step / 2]);
  const [y, marks] = heightScale(inertia, log, [scored.length ? 226 : floor, 26]);
  const at = ks.indexOf(chosen);
  const columns = ks.map((k, i) =>
    svg(
      "rect",
      { class: "pick", "data-k": k, x: x(k) - step / 2, width: step, y: 0, height: floor + 20, onclick: () => pick(k) },
      svg("title", {}, say(words.k_tip, { k, inertia: brief(inertia[i]) })),
    ),
  );
  const labelled = ticks(extent(ks), width / 45, 1).filter((k) => at < 0 || Math.abs(x(k) - x(chosen)) > 10 + 6 * `${k}`.length);
  const flipped = at >= 0 && x(chosen) > right - 60;
  return chart(
    width,
    height,
    say(words.curve_alt, { first: ks[0], last: ks.at(-1) }),
    gridLines(marks, y, right),
    at >= 0 && svg("line", { class: "guide", x1: x(chosen), x2: x(chosen), y1: y(inertia[at]), y2: floor }),
    polyline(ks.map((k, i) => [x(k), y(inertia[i])]), { class: "curve" }),
    ks.map((k, i) => svg("circle", { class: "knot", cx: x(k), cy: y(inertia[i]), r: Math.min(3, step / 4) })),
    scored.length > 0 && evidence(answer, scored, chosen, { x, step, right, floor }),
    at >= 0 && [
      svg("circle", { class: "chosen", cx: x(chosen), cy: y(inertia[at]), r: 6 }),
      caption(x(chosen) + (flipped ? 6 : 9), y(inertia[at]) - 11, flipped ? "end" : "start", say(words.k_mark, { k: chosen }), { class: "mark" }),
      caption(x(chosen), floor + 16, "middle", chosen, { class: "mark" }),
    ],
    labelled.map((k) => caption(x(k), floor + 16, "middle", k)),
    caption((LEFT + right) / 2, height - 4, "middle", words.k_axis),
    columns,
  );
}

function evidence(answer, ks, chosen, { x, step, right, floor }) {
  const values = ks.map((k) => answer.evidence[k]);
  const span = answer.probable ? [0, 1] : extent(values);
  const y = scale(span, [floor, floor - 72]);
  const tone = (k) => (k === chosen ? "chosen" : "other");
  const bar = Math.min(0.7 * step, 26);
  const shapes = answer.probable
    ? ks.map((k, i) => svg("rect", { class: tone(k), x: x(k) - bar / 2, width: bar, y: y(values[i]), height: floor - y(values[i]) }))
    : [
        polyline(ks.map((k, i) => [x(k), y(values[i])]), { class: "score" }),
        ks.map((k, i) => svg("circle", { class: tone(k), cx: x(k), cy: y(values[i]), r: k === chosen ? 4.5 : 2 })),
      ];
  return svg(
    "g",
    {},
    gridLines([...new Set(span)], y, right, answer.probable ? percent : (value) => brief(Number(value.toPrecision(3)))),
    caption(right, floor - 80, "end", answer.evidence_name, { class: "legend" }),
    shapes,
  );
}

function linesChart(width, height, words, steps, { series, colours, inks }) {
  const columns = Math.ceil((series.length * BADGE) / (height - 20));
  const right = width - 16 - BADGE * columns;
  const span = extent(series.flatMap((line) => (line ? extent(line.filter((value) => value !== null)) : [])));
  if (!Number.isFinite(span[0])) return null;
  const x = scale([0, steps.length - 1], [LEFT + 10, right]);
  const y = scale(span, [height - 28, 10]);
  const longest = Math.min(18, Math.max(...steps.map((name) => name.length)));
  const every = Math.ceil((steps.length * (7 * longest + 30)) / (right - LEFT));
  const lines = series.map((line) => line?.flatMap((value, i) => (value === null ? [] : [[x(i), y(value)]])));
  const ends = lines.flatMap((points, i) => (points?.length ? [{ i, end: points.at(-1) }] : [])).sort((a, b) => a.end[1] - b.end[1]);
  const heights = spaced(ends.map(({ end }) => end[1]), BADGE / columns, [BADGE / 2, height - 20]);
  const badges = ends.map(({ i, end }, rank) => {
    const [cx, cy] = [right + 24 + BADGE * (rank % columns), heights[rank]];
    return svg(
      "g",
      { class: "end", "data-cluster": i },
      polyline([end, [right + 14, cy], [cx, cy]], { stroke: colours[i] }),
      svg("circle", { cx, cy, r: BADGE / 2 - 1, fill: colours[i] }),
      caption(cx, cy + 4, "middle", i, { style: `fill: ${inks[i]}` }),
    );
  });
  return chart(
    width,
    height,
    words.lines,
    gridLines(ticks(span, 5), y, right),
    lines.map((points, i) => points && polyline(points, { class: "series", stroke: colours[i], "data-cluster": i })),
    badges,
    steps.map((name, i) => i % every === 0 && caption(x(i), height - 6, "middle", name.slice(-longest))),
  );
}

// Rising places, each moved as far as it takes to be `gap` from the next and within the bounds.
function spaced(places, gap, [low, high]) {
  const pushed = [];
  for (const place of places) pushed.push(Math.max(place, (pushed.at(-1) ?? low - gap) + gap));
  return pushed.map((place, i) => Math.min(place, high - gap * (places.length - 1 - i)));
}

// Each cluster's number at its spot, or at the nearest free place within `box`, with a line to the spot.
function numbers(spots, size, [left, top, right, bottom]) {
  const taken = [];
  const free = ([x, y]) =>
    x > left && x < right && y > top && y < bottom && taken.every(([a, b]) => Math.abs(a - x) > 1.35 * size || Math.abs(b - y) > size);
  return spots.map((spot, i) => {
    if (!spot) return null;
    const spiral = (turn) => [Math.cos, Math.sin].map((wave, axis) => spot[axis] + 4 * Math.sqrt(turn) * wave(2.4 * turn));
    let turn = 0;
    while (turn < 600 && !free(spiral(turn))) turn++;
    const [x, y] = spiral(turn % 600);
    taken.push([x, y]);
    return svg(
      "g",
      { "data-cluster": i },
      turn > 6 && svg("line", { class: "leader", x1: spot[0], y1: spot[1], x2: x, y2: y }),
      caption(x, y + 0.35 * size, "middle", i, { class: "number", style: `font-size: ${size}px` }),
    );
  });
}
