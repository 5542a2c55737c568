// The page. Python has worked out every answer; this only looks up the one that the controls ask for.

// Draws `page` into `root`, tells `onChange` what the user chooses, and returns a function that shows a state.
function mount(root, page, onChange = () => {}) {
  let state = page.start;
  const controls = makeControls(page, set);
  const logScale = html("input", { type: "checkbox", checked: page.log, onchange: () => draw() });
  const slots = {
    status: html("div", { role: "status" }),
    cautions: html("ul", { class: "cautions" }),
    curve: html("div", { class: "curve-chart" }),
    scatterTitle: html("h2"),
    scatter: html("div", { class: "scatter-chart" }),
    profileNote: html("p"),
    lines: html("div", { class: "lines" }),
    profile: html("div", { class: "profile", tabindex: 0, role: "group", "aria-label": "Profiles" }),
    votesNote: html("p"),
    votes: html("dl"),
    command: html("code"),
  };
  const article = layout(page, slots, controls.node, logScale);
  const header = article.querySelector("header");
  root.append(article);

  function set(change) {
    const before = answerFor(page, state);
    const next = { ...state, ...change };
    if (next.mode === "auto") next.k = answerFor(page, next).k;
    else if (state.mode === "auto") next.k = change.k ?? before.shown;
    show(next);
    onChange(state);
  }

  function show(next) {
    // The controls must stay under the pointer, so the verdict above them never shrinks.
    const [height, top] = [header.offsetHeight, controls.node.getBoundingClientRect().top];
    header.style.minHeight = `${height}px`;
    state = next;
    controls.show(state);
    write(page, state, slots);
    draw();
    if (next !== page.start) window.scrollBy(0, controls.node.getBoundingClientRect().top - top);
  }

  function draw() {
    const answer = answerFor(page, state);
    const clusters = page.clusters[shownK(page, state)];
    const top = state.k > rangeOf(page, state) ? page.ks.at(-1) : rangeOf(page, state);
    const ks = page.ks.filter((k) => k <= top);
    const width = (slot) => slot.clientWidth || 520;
    const pick = (k) => set({ mode: "manual", k });
    const inertia = page.inertia.slice(0, ks.length);
    put(slots.curve, curveChart(width(slots.curve), { ks, inertia, chosen: state.k, answer, log: logScale.checked, pick }));
    put(slots.scatter, scatterChart(width(slots.scatter), page.plane, clusters));
    put(slots.lines, page.series && linesChart(width(slots.lines), clusters));
  }

  show(state);
  let drawnFor = article.clientWidth;
  new ResizeObserver(() => {
    if (article.clientWidth === drawnFor) return;
    drawnFor = article.clientWidth;
    requestAnimationFrame(() => {
      header.style.minHeight = "";
      draw();
    });
  }).observe(article);
  return show;
}

// A slow rule was run on one range only.
function rangeOf(page, { rule, max_k }) {
  return max_k in page.answers[rule] ? max_k : Number(Object.keys(page.answers[rule])[0]);
}

const answerFor = (page, state) => page.answers[state.rule][rangeOf(page, state)];
const shownK = (page, state) => (state.mode === "manual" && state.k) || answerFor(page, state).shown;

function write(page, state, slots) {
  const answer = answerFor(page, state);
  const k = shownK(page, state);
  const manual = state.mode === "manual";
  const segments = !manual && answer.one_group && k > 1;
  const top = rangeOf(page, state);
  const words = manual ? byHand(page.clusters[k], k, answer) : { ...answer, detail: `${answer.detail} · k up to ${top}` };
  put(
    slots.status,
    html("h1", {}, words.title),
    " ",
    html("p", { class: `detail ${words.verdict}` }, words.detail),
    " ",
    html("p", { class: "why" }, words.explanation),
  );
  put(slots.cautions, words.notes.map((note) => html("li", {}, note)));

  put(slots.scatterTitle, page.clusters[k].captions[Number(segments)]);
  put(slots.profileNote, page.clusters[k].note);
  put(slots.profile, profileTable(page, page.clusters[k]));

  const asPrinted = state.rule === page.start.rule && top === page.start.max_k;
  const onRange = Object.entries(page.answers).filter(([, cuts]) => top in cuts);
  const votes = asPrinted ? page.votes : Object.fromEntries(onRange.map(([rule, cuts]) => [rule, cuts[top].k]));
  const range = asPrinted ? "its usual range" : `k up to ${top}`;
  put(slots.votesNote, `Each rule reads ${range}. They often disagree, and most cannot answer “no clusters”.`);
  put(slots.votes, voteList(page, votes, state.k));
  put(slots.command, page.command.join(k));
}

function byHand({ by_hand }, k, answer) {
  const explanation = `${by_hand.explanation} ${answer.opinions[Number(answer.k !== k)]}`;
  return { ...by_hand, verdict: "manual", explanation, notes: [answer.explanation] };
}

function layout(page, slots, controls, logScale) {
  const section = (...children) => html("section", {}, ...children);
  const title = (text) => html("h2", {}, text);
  const used = `Clustered on ${page.used}.`;
  return html(
    "article",
    { class: "whichk" },
    html("header", {}, html("p", { class: "source" }, page.data), slots.status, slots.cautions),
    controls,
    html(
      "div",
      { class: "pair" },
      section(
        html("div", { class: "heading" }, title("The curve"), html("label", { class: "on-screen" }, logScale, "Log scale")),
        html("p", {}, "Inertia: the spread left within clusters. ", html("span", { class: "on-screen" }, "Click to pick a k.")),
        slots.curve,
      ),
      section(slots.scatterTitle, html("p", {}, page.plane.note), slots.scatter),
    ),
    section(title("Profiles"), slots.profileNote, slots.lines, slots.profile),
    html(
      "div",
      { class: "pair" },
      section(title("The rules’ votes"), slots.votesNote, slots.votes),
      section(title("What was done to the data"), html("ul", {}, [used, ...page.notes].map((note) => html("li", {}, note)))),
    ),
    section(title("Get these labels"), html("p", {}, "The fits depend on the original range and seed, so keep both."), html("pre", {}, slots.command)),
    html(
      "footer",
      {},
      `Made by whichk. This page holds summaries of the clusters and the projected points of ${page.sampled}, not your table.`,
    ),
  );
}
