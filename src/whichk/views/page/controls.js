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
  let typing = false;
  function commit() {
    typing = false;
    set({ max_k: maxK.value ? reach(tops(), state.max_k, maxK.valueAsNumber) : state.max_k });
  }
  const maxK = html("input", {
    type: "number",
    step: 1,
    // While typing, "1" may be on its way to "15", so only a finished entry is brought into range.
    oninput: () => {
      typing = true;
      if (tops().includes(maxK.valueAsNumber)) set({ max_k: maxK.valueAsNumber });
    },
    onchange: commit,
    onblur: () => typing && commit(),
    onkeydown: (event) => event.key === "Enter" && commit(),
  });
  const slider = html("input", {
    type: "range",
    min: page.ks[0],
    max: page.ks.at(-1),
    step: 1,
    oninput: () => set({ k: reach(page.ks, state.k, slider.valueAsNumber) }),
  });
  const count = html("b", { "aria-hidden": "true" });
  const hint = html("span", { class: "hint" });
  const panels = {
    auto: html("div", { class: "panel" }, html("label", {}, words.rule, rule), html("label", {}, words.max_k, maxK), hint),
    manual: html("div", { class: "panel" }, html("label", { class: "slider" }, words.slider, slider), count),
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
    [maxK.min, maxK.max] = extent(tops());
    maxK.disabled = tops().length === 1;
    if (!typing) maxK.value = state.max_k;
    hint.textContent = page.hints[state.rule];
    slider.value = count.textContent = state.k ?? 1;
  }
  return { node, show };
}

// The allowed value nearest to `wanted`. Where the sweep has gaps, a single step crosses them.
function reach(allowed, from, wanted) {
  const onward = allowed.filter((value) => (value - from) * (wanted - from) > 0);
  return closest(Math.abs(wanted - from) === 1 && onward.length ? onward : allowed, wanted);
}
