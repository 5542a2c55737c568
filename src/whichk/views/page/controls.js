// The controls. They report each change to `set`, and `show` makes them reflect a state.

const topsOf = (page, rule) => Object.keys(page.answers[rule]).map(Number);

function makeControls(page, set) {
  const { words } = page;
  let state;

  const radio = (mode) => html("input", { type: "radio", name: "mode", value: mode, onchange: () => set({ mode }) });
  const modes = { auto: radio("auto"), manual: radio("manual") };
  const rule = html(
    "select",
    { "aria-label": words.rule, onchange: () => set({ rule: rule.value }) },
    Object.keys(page.answers).map((name) => html("option", { value: name }, name)),
  );
  const tops = () => topsOf(page, state.rule);
  const maxK = numberField(tops, (max_k) => set({ max_k }));
  const exact = numberField(() => page.ks, (k) => set({ k }), { "aria-label": words.exact });
  const step = (by, label, sign) =>
    html("button", { type: "button", "aria-label": label, onclick: () => set({ k: reach(page.ks, state.k, state.k + by) }) }, sign);
  const slider = html("input", {
    type: "range",
    "aria-label": words.slider,
    min: page.offered[0],
    max: page.offered.at(-1),
    step: 1,
    oninput: () => set({ k: reach(page.offered, state.k, slider.valueAsNumber) }),
  });
  const hint = html("span", { class: "hint" });
  const panels = {
    auto: html("div", { class: "panel" }, html("label", {}, words.rule, rule), html("label", {}, words.max_k, maxK.node), hint),
    manual: html(
      "div",
      { class: "panel" },
      html("label", { class: "slider" }, html("span", {}, words.slider), slider),
      html("div", { class: "stepper" }, step(-1, words.fewer, "−"), exact.node, step(1, words.further, "+")),
    ),
  };
  const node = html(
    "form",
    // A browser would otherwise restore the controls on Back, and not what they control.
    { class: "controls", autocomplete: "off", onsubmit: (event) => event.preventDefault() },
    html(
      "div",
      { class: "modes", role: "radiogroup", "aria-label": words.selection },
      html("span", {}, words.selection),
      html("label", {}, modes.auto, words.auto),
      html("label", {}, modes.manual, words.manual),
    ),
    Object.values(panels),
  );

  function show(next) {
    state = next;
    modes[state.mode].checked = true;
    for (const [mode, panel] of Object.entries(panels)) panel.hidden = mode !== state.mode;
    rule.value = state.rule;
    hint.textContent = page.hints[state.rule];
    maxK.show(state.max_k);
    exact.show((slider.value = state.k ?? 1));
  }
  return { node, show };
}

// A field for one of the numbers that `allowed` gives.
function numberField(allowed, choose, attributes) {
  let value, typing;
  function commit() {
    typing = false;
    choose(node.value ? reach(allowed(), value, node.valueAsNumber) : value);
  }
  const node = html("input", {
    type: "number",
    inputmode: "numeric",
    step: 1,
    // While typing, "1" may be on its way to "15", so only a finished entry is brought into range.
    oninput: () => {
      typing = true;
      if (allowed().includes(node.valueAsNumber)) choose(node.valueAsNumber);
    },
    onchange: commit,
    onblur: () => typing && commit(),
    onkeydown: (event) => event.key === "Enter" && commit(),
    ...attributes,
  });
  function show(next) {
    value = next;
    [node.min, node.max] = extent(allowed());
    node.disabled = allowed().length === 1;
    if (!typing) node.value = value;
  }
  return { node, show };
}

// The allowed value nearest to `wanted`. Where the sweep has gaps, a single step crosses them.
function reach(allowed, from, wanted) {
  const onward = allowed.filter((value) => (value - from) * (wanted - from) > 0);
  return closest(Math.abs(wanted - from) === 1 && onward.length ? onward : allowed, wanted);
}
