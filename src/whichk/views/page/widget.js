// The notebook's end of the page. A shadow root keeps its styles and the notebook's apart.

const TRAITS = ["mode", "rule", "max_k", "k"];
const PATIENCE = 2500; // milliseconds without a reply from Python before the page says so
const REST = 300; // at one k before Python is asked to measure it

async function render({ model, el }) {
  const page = await unpack(model.get("_packed"));
  const host = html("div", { class: "whichk-host", "data-lm-suppress-shortcuts": true, onkeydown: keepKey });
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = model.get("_article");
  root.append(html("style", {}, model.get("_style")));
  // The still copy gives way to this, except in another notebook of the same JupyterLab.
  const still = `.whichk-${model.get("_key")}`;
  const hiding = `.jp-OutputArea:has(.whichk-live) ${still}, ${still}:not(.jp-OutputArea *) { display: none; }`;
  el.append(host, html("style", { class: "whichk-live" }, hiding));
  const article = root.querySelector("article");
  article.classList.add("widget");
  article.prepend(article.querySelector(".bar"));

  const held = () => ({ ...Object.fromEntries(TRAITS.map((name) => [name, model.get(name)])), names: model.get("_names") });
  let sending = false;
  const show = mount(article, page, (state) => {
    sending = true;
    for (const name of TRAITS) model.set(name, state[name]);
    model.set("_names", state.names);
    sending = false;
    equip();
    if (!article.classList.contains("working")) tellOfEdit("", false);
    askSoon();
    model.save_changes();
  });
  addTabs(article, page.words);
  const ask = watchPython(model, article, page.words);
  const shownKey = () => keyOf(page, settled(page, held()));
  const remark = html("p", { class: "caution", role: "status", hidden: true });
  article.querySelector("header").append(remark);
  const equip = makeEditor(article, page.words, (edit) => {
    if (article.classList.contains("working")) return;
    tellOfEdit(page.words.working, true);
    ask({ edit, key: shownKey() });
  });
  function tellOfEdit(text, working) {
    Object.assign(remark, { textContent: text, hidden: !text });
    article.classList.toggle("working", working);
  }

  let resting;
  function askSoon() {
    clearTimeout(resting);
    resting = setTimeout(() => ask(page.clusters[shownKey()].measured ? {} : { measure: Number(shownKey()) }), REST);
  }
  const unedited = page.clusters;
  function refresh() {
    if (sending) return;
    page.clusters = { ...unedited, ...structuredClone(model.get("_edited")) };
    for (const [key, clusters] of Object.entries(page.clusters)) Object.assign(clusters, model.get("_commands")[key]);
    show(held());
    equip();
    askSoon();
  }
  for (const name of [...TRAITS, "_names", "_commands", "_edited"]) model.on(`change:${name}`, refresh);
  model.on("msg:custom", ({ k, clusters, problem }) => {
    if (clusters) {
      unedited[k] = clusters;
      refresh();
    } else if (problem !== undefined) {
      tellOfEdit(problem, false);
      // The button that was pressed has gone with its card.
      if (!root.activeElement && document.activeElement === document.body) article.querySelector(".undo, .merge")?.focus();
    }
  });
  model.on("change:_still", () => keepStill(model));
  keepStill(model);
  refresh();
  const theme = followTheme(host, article);
  return () => {
    theme.disconnect();
    clearTimeout(resting);
  };
}

// JupyterLab cannot see a field within a shadow root, and would take its keys for commands. Saving is its own.
function keepKey(event) {
  const saving = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  event.currentTarget.toggleAttribute("data-lm-suppress-shortcuts", !saving);
  if (!saving) event.stopPropagation();
}

// After a reload JupyterLab no longer passes Python's updates to the still copy, so they are written here.
function keepStill(model) {
  const data = model.get("_still");
  for (const { outputs } of model.widget_manager?.context?.model?.cells ?? []) {
    for (let i = 0; i < outputs?.length; i++) {
      const saved = `${outputs.get(i).data["text/html"]}`;
      const stale = saved.includes(`whichk-${model.get("_key")}`) && saved !== data["text/html"];
      if (stale) outputs.set(i, { output_type: "display_data", data, metadata: {} });
    }
  }
}

// One section at a time, so that the widget is short and its controls stay in sight.
function addTabs(article, words) {
  const sections = [...article.querySelectorAll("section")];
  const tabs = sections.map((section, i) => html("button", { type: "button", onclick: () => open(i) }, section.dataset.tab));
  function open(chosen) {
    sections.forEach((section, i) => (section.hidden = i !== chosen));
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", i === chosen));
  }
  for (const section of sections) filled(section, { tabindex: 0, "aria-label": section.dataset.tab });
  article.querySelector("header").after(html("nav", { "aria-label": words.sections }, tabs));
  open(0);
}

// Returns a function that sends Python a message, and says so on the page if no reply comes.
function watchPython(model, article, words) {
  const notice = html("p", { class: "caution connection", role: "alert", hidden: true });
  const controls = article.querySelector(".controls");
  article.prepend(notice);
  let waiting;
  function tell(text) {
    notice.textContent = text;
    notice.hidden = !text;
    const choosers = article.querySelectorAll(".controls, .curve-chart, .levels, .counts, .tools, .undo, textarea");
    for (const node of choosers) node.inert = text === words.disconnected;
    article.classList.toggle("disconnected", controls.inert);
  }
  function ask(message) {
    waiting ??= setTimeout(() => controls.inert || tell(words.waiting), PATIENCE);
    try {
      model.send(message);
    } catch {
      tell(words.disconnected);
    }
  }
  model.on("msg:custom", () => {
    waiting = void clearTimeout(waiting);
    tell("");
  });
  // The event does not say which way the link went, so a reply must prove that it is up.
  model.on("comm_live_update comm:close", () => {
    tell(words.disconnected);
    ask({});
  });
  // A kernel that is shut down closes nothing, but JupyterLab drops its connection.
  model.widget_manager?.kernel?.disposed?.connect(() => tell(words.disconnected));
  return ask;
}

// A notebook's theme need not be the system's, but the colour of its text gives it away.
function followTheme(host, article) {
  function follow() {
    if (!host.isConnected) return;
    const [red, green, blue] = getComputedStyle(host).color.match(/[\d.]+/g).map(Number);
    article.style.colorScheme = red + green + blue > 384 ? "dark" : "light";
  }
  const observers = [new MutationObserver(follow), new ResizeObserver(follow)];
  observers[0].observe(document.body, { attributes: true });
  observers[1].observe(host);
  return { disconnect: () => observers.forEach((each) => each.disconnect()) };
}

export default { render };
