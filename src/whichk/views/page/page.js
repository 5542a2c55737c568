// The page. Python has written every part; this puts in place those that the controls ask for.

const answerFor = (page, { rule, max_k }) => page.answers[rule][max_k];
const shownK = (page, state) => (state.mode === "manual" ? state.k : answerFor(page, state).shown);

// Under which the page has the clusters on show and their names. Edits belong to one k, in Manual mode.
function keyOf(page, state) {
  const k = shownK(page, state);
  return state.mode === "manual" && `${k}e` in page.clusters ? `${k}e` : `${k}`;
}

// The nearest state that the page can show.
function settled(page, wanted) {
  const rule = Object.hasOwn(page.answers, wanted.rule) ? wanted.rule : page.start.rule;
  const max_k = closest(topsOf(page, rule), wanted.max_k || page.start.max_k);
  const manual = wanted.mode === "manual" && page.ks.includes(wanted.k);
  const k = manual ? wanted.k : answerFor(page, { rule, max_k }).k;
  return { mode: manual ? "manual" : "auto", rule, max_k, k, names: wanted.names };
}

// Brings `article` to life, tells `onChange` what the user chooses, and returns a function that shows a state.
function mount(article, page, onChange) {
  const { words } = page;
  const find = (selector) => article.querySelector(selector);
  const every = (selector) => [...article.querySelectorAll(selector)];
  const controls = makeControls(page, set);
  const written = {};
  let state, key, clusters;
  const names = () => completed(state.names[key]);
  const title = (i) => state.names[key]?.[i] || say(words.cluster, { number: i });

  function set(change) {
    show({ ...state, k: shownK(page, state), ...change });
    onChange(state);
  }

  function show(wanted = state) {
    state = settled(page, wanted);
    key = keyOf(page, state);
    clusters = page.clusters[key];
    controls.show(state);
    write();
    writeNames();
    draw();
  }

  function write() {
    const heading = state.mode === "manual" ? { heading: clusters.heading } : {};
    const slots = { ...answerFor(page, state).slots, ...clusters.slots, votes: page.votes[state.max_k], ...heading };
    const typing = article.getRootNode().activeElement?.closest(".name textarea");
    const draft = typing && [written.key, typing.dataset.number, typing.value, typing.selectionStart];
    for (const [name, markup] of Object.entries(slots)) {
      if (written[name] !== markup) find(`[data-slot="${name}"]`).innerHTML = written[name] = markup;
    }
    written.key = key;
    for (const span of every(".name > :only-child")) span.after(nameField(Number(span.dataset.name)));
    if (typing && !typing.isConnected && draft[0] === key) {
      const field = find(`textarea[data-number="${draft[1]}"]`);
      field.value = draft[2];
      field.focus();
      field.setSelectionRange(draft[3], draft[3]);
    }
    for (const vote of every(".vote")) vote.classList.toggle("agreed", vote.dataset.vote === `${state.k}`);
    for (const row of every("[data-count]")) row.ariaCurrent = row.dataset.count === key ? "true" : null;
    find(".download").hidden = !clusters.download;
    find(".pictures").hidden = !clusters.labels;
  }

  function nameField(number) {
    const field = html("textarea", {
      rows: 1,
      spellcheck: "false",
      enterkeyhint: "done",
      "data-number": number,
      "aria-label": say(words.name, { number }),
      placeholder: say(words.cluster, { number }),
      autocomplete: "off",
      maxlength: 80,
      onkeydown: (event) => event.key === "Enter" && !event.isComposing && event.preventDefault(),
      oninput: () => {
        const typed = clusters.colours.map((_, i) => (i === number ? tidy(field.value) : (state.names[key]?.[i] ?? "")));
        state = { ...state, names: { ...state.names, [key]: typed } };
        writeNames();
        onChange(state);
      },
    });
    return field;
  }

  function writeNames() {
    for (const span of every("[data-name]")) span.textContent = title(Number(span.dataset.name));
    for (const field of every("textarea:not(:focus)")) field.value = state.names[key]?.[field.dataset.number] ?? "";
    for (const cell of every("td[data-n]:not(.all)")) {
      const name = state.names[key]?.[cell.dataset.n];
      if (name) cell.dataset.title = name;
      else delete cell.dataset.title;
    }
    find(".command").hidden = !clusters.command;
    if (clusters.command) find("code").textContent = commandText(clusters.command, names());
    if (clusters.note) find(".command-note").textContent = clusters.note;
    find(".copy").textContent = words.copy;
  }

  function draw() {
    const top = state.k > state.max_k ? page.ks.at(-1) : state.max_k;
    const ks = page.ks.filter((each) => each <= top);
    const [curve, scatter, lines] = ["curve", "scatter", "lines"].map((name) => find(`.${name}-chart`));
    const width = (slot) => slot.clientWidth || 520;
    const height = (slot, most) => Math.min(most, parseInt(getComputedStyle(slot).getPropertyValue("--most")) || most);
    const pick = (k) => pickAt(curve, k);
    const inertia = page.inertia.slice(0, ks.length);
    const answer = answerFor(page, state);
    put(curve, curveChart(width(curve), words, { ks, inertia, chosen: state.k, answer, log: find(".log").checked, pick }));
    if (!clusters.labels) return;
    const side = height(scatter, lines ? 260 : Math.max(320, 0.88 * width(scatter)));
    put(scatter, scatterChart(width(scatter), side, words, page.plane, clusters, hoverPoint));
    if (lines) put(lines, linesChart(width(lines), 270, words, page.steps, clusters));
    find(".tip").hidden = true;
  }

  // The parts above change their height, and what was clicked must stay under the pointer.
  function pickAt(node, k) {
    const before = node.getBoundingClientRect().top;
    set({ mode: "manual", k });
    if (node.isConnected) window.scrollBy(0, node.getBoundingClientRect().top - before);
    else find('[type="range"]').focus();
  }

  function highlight(cluster) {
    for (const node of every("[data-cluster]")) {
      const own = node.dataset.cluster === `${cluster}`;
      node.classList.toggle("lit", own);
      node.classList.toggle("dim", cluster !== undefined && !own);
    }
  }

  function explain(cluster, event, outlier = false) {
    const tip = find(".tip");
    highlight(cluster);
    tip.hidden = cluster === undefined;
    if (tip.hidden) return;
    const card = find(`.card[data-cluster="${cluster}"]`);
    const parts = [card.querySelector(".size").textContent, card.dataset.phrase].map((text) => html("div", {}, text));
    put(tip, html("b", {}, title(cluster)), parts, outlier && html("i", {}, words.outlier));
    const frame = tip.offsetParent.getBoundingClientRect();
    tip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left + 14, frame.width - tip.offsetWidth))}px`;
    tip.style.top = `${Math.max(0, event.clientY - frame.top - tip.offsetHeight - 12)}px`;
  }

  const hoverPoint = (i, event) => explain(clusters.labels[i], event, clusters.outliers.includes(i));
  const clusterOf = (event) => event.target.closest("[data-cluster]")?.dataset.cluster;

  async function copy() {
    const copied = await navigator.clipboard?.writeText(find("code").textContent).then(() => true, () => false);
    if (!copied) getSelection().selectAllChildren(find("code"));
    find(".copy").textContent = copied ? words.copied : words.copy_failed;
  }

  article.classList.add("live");
  find(".bar").append(controls.node);
  const light = (event) => highlight(clusterOf(event));
  filled(find('[data-slot="cards"]'), { onpointerover: light, onfocusin: light, onpointerleave: light, onfocusout: () => highlight() });
  if (page.steps.length) {
    filled(find(".lines-chart"), { onpointermove: (event) => explain(clusterOf(event), event), onpointerleave: () => explain() });
  }
  article.addEventListener("click", ({ target }) => target.dataset.level && pickAt(target, Number(target.dataset.level)));
  find(".download").onclick = () => saveText(profileText(clusters.download, names(), page.formula), clusters.download.file);
  find(".copy").onclick = copy;
  Object.assign(find(".log"), { checked: page.log, onchange: draw });

  const widths = new Map();
  const resized = new ResizeObserver((entries) => {
    const changed = entries.filter(({ target }) => widths.get(target) !== target.clientWidth);
    for (const { target } of changed) widths.set(target, target.clientWidth);
    if (changed.length && state) requestAnimationFrame(draw);
  });
  for (const slot of every(".curve-chart, .scatter-chart")) resized.observe(slot);
  return show;
}
